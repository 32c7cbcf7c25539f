// Preloaded, this makes a process believe that its CPU stops at AVX2. It holds every peer of the
// benchmark to AVX2, even those with no switch for it. It needs Linux and the cpuid_fault flag.
//
//   cc -O2 -shared -fPIC .ci/hide_avx512.c -o build/hide_avx512.so
//   LD_PRELOAD=$PWD/build/hide_avx512.so neonbook bench
#define _GNU_SOURCE
#include <asm/prctl.h>
#include <cpuid.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

static long allow_cpuid(int allowed) { return syscall(SYS_arch_prctl, ARCH_SET_CPUID, allowed); }

static void answer_cpuid(int number, siginfo_t *info, void *context) {
  greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
  if (info->si_code != SI_KERNEL || memcmp((void *)registers[REG_RIP], "\x0f\xa2", 2)) {
    signal(number, SIG_DFL);  // a real fault, which happens again on return
    return;
  }
  unsigned leaf = registers[REG_RAX], subleaf = registers[REG_RCX], a, b, c, d;
  allow_cpuid(1);
  __cpuid_count(leaf, subleaf, a, b, c, d);
  allow_cpuid(0);
  if (leaf == 7) {  // every extension after AVX2 is reported here
    b &= subleaf ? 0 : bit_FSGSBASE | bit_BMI | bit_AVX2 | bit_BMI2 | bit_ADX | 1 << 9 /* ERMS */;
    a = c = d = 0;
  }
  registers[REG_RAX] = a;
  registers[REG_RBX] = b;
  registers[REG_RCX] = c;
  registers[REG_RDX] = d;
  registers[REG_RIP] += 2;
}

__attribute__((constructor)) static void trap_cpuid(void) {
  sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = answer_cpuid, .sa_flags = SA_SIGINFO}, 0);
  if (allow_cpuid(0)) {
    perror("cannot hide AVX-512");
    exit(1);
  }
}
