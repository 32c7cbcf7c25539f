// A qemu plugin that records which instructions run between two marker system calls.
//
// It writes `code`, an Instruction for each one that qemu translates, and `trace`, the index in
// `code` of each block that runs, with END after each recording. Both go to $TRACE_FOLDER.
#define _GNU_SOURCE
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Debian ships no qemu-plugin.h. This is the part of version 1 (qemu 6 to 8) that is needed.
int qemu_plugin_version = 1;
typedef uint64_t Id;
void qemu_plugin_register_vcpu_tb_trans_cb(Id, void (*)(Id, void *block));
void qemu_plugin_register_vcpu_tb_exec_cb(void *block, void (*)(unsigned, void *), int, void *);
void qemu_plugin_register_vcpu_syscall_cb(Id, void (*)(Id, unsigned, int64_t, uint64_t));
size_t qemu_plugin_tb_n_insns(void *block);
void *qemu_plugin_tb_get_insn(void *block, size_t index);
const void *qemu_plugin_insn_data(void *instruction);
uint64_t qemu_plugin_insn_vaddr(void *instruction);

enum { UMASK = 166, START = 0x7fffe012, STOP = 0x7ffff012, END = -1, NOBODY = -1 };
typedef struct { uint64_t address; uint32_t word, block_length; } Instruction;

static FILE *code, *trace;
static uint32_t translated;
static unsigned recorded_thread = NOBODY;

static void on_block(unsigned thread, void *index) {
  if (thread == recorded_thread) fwrite_unlocked(&(uint32_t){(uintptr_t)index}, 4, 1, trace);
}

// qemu holds a lock while it translates.
static void on_translation(Id id, void *block) {
  qemu_plugin_register_vcpu_tb_exec_cb(block, on_block, 0, (void *)(uintptr_t)translated);
  size_t length = qemu_plugin_tb_n_insns(block);
  for (size_t i = 0; i < length; i++, translated++) {
    void *handle = qemu_plugin_tb_get_insn(block, i);
    Instruction instruction = {qemu_plugin_insn_vaddr(handle), 0, length};
    memcpy(&instruction.word, qemu_plugin_insn_data(handle), 4);
    fwrite(&instruction, sizeof instruction, 1, code);
  }
}

static void on_system_call(Id id, unsigned thread, int64_t number, uint64_t argument) {
  if (number == UMASK && argument == START) recorded_thread = thread;
  if (number == UMASK && argument == STOP) {
    recorded_thread = NOBODY;
    fwrite(&(uint32_t){END}, 4, 1, trace);
    fflush(NULL);
  }
}

static FILE *create(const char *name) {
  char *path;
  return asprintf(&path, "%s/%s", getenv("TRACE_FOLDER"), name) < 0 ? NULL : fopen(path, "wbe");
}

int qemu_plugin_install(Id id, const void *info, int argc, char **argv) {
  code = create("code");
  trace = create("trace");
  qemu_plugin_register_vcpu_tb_trans_cb(id, on_translation);
  qemu_plugin_register_vcpu_syscall_cb(id, on_system_call);
  return !(code && trace);
}
