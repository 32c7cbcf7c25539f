/* Runs intrinsics for the tests: reads requests from stdin, and writes each result to stdout. */
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include BINDING
typedef double float64_t; /* for a binding that has no use for it */
#include "calls.h"

int main(void) {
    int32_t header[2]; /* which intrinsic, and its immediate */
    slot in[3], out;
    while (fread(header, sizeof header, 1, stdin) && fread(in, sizeof in, 1, stdin)) {
        memset(&out, 0, sizeof out);
        calls[header[0]](in, header[1], &out);
        fwrite(&out, sizeof out, 1, stdout);
    }
    return 0;
}
