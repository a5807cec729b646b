/* SPDX-License-Identifier: MIT */
/* Within libfjq only. */
#ifndef LIBFJQ_LOAN_H
#define LIBFJQ_LOAN_H

#include <stdbool.h>

#pragma GCC visibility push(hidden)

/*
 * The library remembers the descriptor that was lent last, so that a run of a small file on it
 * takes one system call.  A wrong answer costs only speed.
 */
bool fjq_known_lent(int fd);
void fjq_forget_lent(int fd);

#pragma GCC visibility pop

#endif /* LIBFJQ_LOAN_H */
