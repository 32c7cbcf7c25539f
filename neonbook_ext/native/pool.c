// Python's pools are too slow to pay on a 100 µs job, and libgomp does not survive fork.
#include "pool.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <time.h>

enum { CACHE_LINE = 64, PIECES_PER_THREAD = 4, SPIN_NANOSECONDS = 100000 };

static struct Pool {
  pthread_mutex_t lock;
  pthread_cond_t wake;
  atomic_bool busy;     // a caller owns the pool
  atomic_int seats;     // how many more workers may join the job
  atomic_int working;   // workers that may be reading the job
  int started;

  Task task;
  void *job;
  ptrdiff_t units;
  int threads;
  uint8_t *scratch;
  size_t scratch_bytes;
  atomic_bool taken[MAX_THREADS * PIECES_PER_THREAD];
} pool = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER};

// A thread begins at its own share, which its cache may still hold, and then takes what is left,
// so the caller never waits for a worker that has yet to wake.
static void take_pieces(int seat) {
  int pieces = pool.threads * PIECES_PER_THREAD;
  for (int i = 0; i < pieces; i++) {
    int piece = (seat * PIECES_PER_THREAD + i) % pieces;
    ptrdiff_t first = pool.units * piece / pieces, last = pool.units * (piece + 1) / pieces;
    if (first < last && !atomic_exchange(&pool.taken[piece], true))
      pool.task(pool.job, first, last, pool.scratch + seat * pool.scratch_bytes);
  }
}

static int64_t nanoseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

// Spins for a moment first: in a network, the next layer follows at once.
static void wait_for_seat(void) {
  for (int64_t end = nanoseconds() + SPIN_NANOSECONDS; nanoseconds() < end; sched_yield())
    if (pool.seats > 0) return;
  pthread_mutex_lock(&pool.lock);
  if (pool.seats == 0) pthread_cond_wait(&pool.wake, &pool.lock);
  pthread_mutex_unlock(&pool.lock);
}

static void *work(void *unused) {
  for (;;) {
    wait_for_seat();
    pool.working++;
    int seat = pool.seats;
    if (seat > 0 && atomic_compare_exchange_strong(&pool.seats, &seat, seat - 1)) take_pieces(seat);
    pool.working--;
  }
  return unused;
}

static void forget_workers(void) {
  pool = (struct Pool){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER};
}

__attribute__((constructor)) static void reset_after_fork(void) {
  pthread_atfork(NULL, NULL, forget_workers);
}

// If the system refuses a thread, the others take its pieces.
static void start_workers(int count) {
  sigset_t all, before;
  sigfillset(&all);  // signals belong to Python's threads
  pthread_sigmask(SIG_SETMASK, &all, &before);
  for (pthread_t thread; pool.started < count && !pthread_create(&thread, NULL, work, NULL);) {
    pthread_detach(thread);
    pool.started++;
  }
  pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static void share(int threads) {
  if (pool.started < threads - 1) start_workers(threads - 1);
  pool.threads = threads;
  for (int piece = 0; piece < threads * PIECES_PER_THREAD; piece++) pool.taken[piece] = false;
  pthread_mutex_lock(&pool.lock);
  pool.seats = threads - 1;
  pthread_mutex_unlock(&pool.lock);
  pthread_cond_broadcast(&pool.wake);
  take_pieces(0);
  pool.seats = 0;
  while (pool.working > 0) sched_yield();
}

int pool_run(Task task, void *job, ptrdiff_t units, int threads, size_t scratch_bytes) {
  scratch_bytes = (scratch_bytes + CACHE_LINE - 1) / CACHE_LINE * CACHE_LINE;
  uint8_t *memory = malloc(threads * scratch_bytes + CACHE_LINE);
  if (!memory) return -1;
  uint8_t *scratch = memory + -(uintptr_t)memory % CACHE_LINE;
  if (threads > 1 && !atomic_exchange(&pool.busy, true)) {
    pool.task = task;
    pool.job = job;
    pool.units = units;
    pool.scratch = scratch;
    pool.scratch_bytes = scratch_bytes;
    share(threads);
    pool.busy = false;
  } else {
    task(job, 0, units, scratch);
  }
  free(memory);
  return 0;
}
