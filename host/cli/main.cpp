#include <malloc.h>

#include "host/cli/program/program.h"

int main(int argc, char** argv) {
#ifdef M_MXFAST
  // A stream is millions of small blocks, which glibc's fast bins would merge again and again.
  mallopt(M_MXFAST, 0);
#endif
  return npusim::run_program({argv + 1, argv + argc});
}
