// Which of the features that a back end needs this CPU has, as words separated by spaces.
#pragma once
#include <string.h>

#if defined(__x86_64__)
#include <cpuid.h>
#elif defined(__aarch64__) && defined(__APPLE__)
#include <sys/sysctl.h>
static int has(const char *name) {
  int value = 0;
  size_t size = sizeof value;
  return !sysctlbyname(name, &value, &size, NULL, 0) && value;
}
#elif defined(__aarch64__)
#include <asm/hwcap.h>
#include <sys/auxv.h>
#endif

static const char *cpu_feature_words(void) {
  static char words[128];
  words[0] = 0;
#define NOTE(name, present) if (present) strcat(words, name " ")
#if defined(__x86_64__)
#define NOTE_X86(name) NOTE(name, __builtin_cpu_supports(name))
  unsigned a, b, c = 0, d;
  __get_cpuid(1, &a, &b, &c, &d);
  NOTE("f16c", c & bit_F16C);  // older clangs cannot ask for it by name
  NOTE_X86("avx2");
  NOTE_X86("fma");
  NOTE_X86("avx512f");
  NOTE_X86("avx512bw");
  NOTE_X86("avx512dq");
  NOTE_X86("avx512vl");
  NOTE_X86("avx512vnni");
#elif defined(__aarch64__) && defined(__APPLE__)
  NOTE("neon", 1);
  NOTE("dotprod", has("hw.optional.arm.FEAT_DotProd"));
  NOTE("fp16", has("hw.optional.arm.FEAT_FP16"));
#elif defined(__aarch64__)
  NOTE("neon", 1);
  NOTE("dotprod", getauxval(AT_HWCAP) & HWCAP_ASIMDDP);
  NOTE("fp16", getauxval(AT_HWCAP) & HWCAP_ASIMDHP);
#endif
  return words;
}
