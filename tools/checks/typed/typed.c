// SPDX-License-Identifier: GPL-2.0
/* Each way to start a typed task.  tools/checks/lint compiles it with right and wrong ARGUMENTS. */

#include <linux/fjq.h>

FJQ_TASK(char, letter, const char *, text, int, index)
{
	return text[index];
}

static __maybe_unused char by_fork(struct fjq_worker *w, const char *text)
{
	FJQ_FUTURE(letter) future;

	FJQ_FORK(w, letter, &future, ARGUMENTS);
	return FJQ_JOIN(w, letter, &future);
}

static __maybe_unused char by_call(struct fjq_worker *w, const char *text)
{
	return FJQ_CALL(w, letter, ARGUMENTS);
}

static __maybe_unused int by_invoke(struct fjq_worker *w, const char *text, char *result)
{
	return FJQ_INVOKE(fjq_pool_of(w), result, letter, ARGUMENTS);
}
