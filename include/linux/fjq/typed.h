/* SPDX-License-Identifier: GPL-2.0 */
/* Tasks that are declared by their arguments and result. */
#ifndef _LINUX_FJQ_TYPED_H
#define _LINUX_FJQ_TYPED_H

#include <linux/container_of.h>
#include <linux/fjq/task.h>
#include <linux/kernel.h>
#include <linux/string.h>

/* Apply @m to each pair of a type and a name. */
#define __FJQ_MAP2(m, t, a)		m(t, a)
#define __FJQ_MAP4(m, t, a, ...)	m(t, a) __FJQ_MAP2(m, __VA_ARGS__)
#define __FJQ_MAP6(m, t, a, ...)	m(t, a) __FJQ_MAP4(m, __VA_ARGS__)
#define __FJQ_MAP8(m, t, a, ...)	m(t, a) __FJQ_MAP6(m, __VA_ARGS__)
#define __FJQ_MAP10(m, t, a, ...)	m(t, a) __FJQ_MAP8(m, __VA_ARGS__)
#define __FJQ_MAP12(m, t, a, ...)	m(t, a) __FJQ_MAP10(m, __VA_ARGS__)
#define __FJQ_MAP(m, ...)		CONCATENATE(__FJQ_MAP, COUNT_ARGS(__VA_ARGS__))(m, __VA_ARGS__)

#define __FJQ_PARAM(t, a)		, t a
#define __FJQ_ARG(t, a)			, a
#define __FJQ_FIELD(t, a)		t a;
#define __FJQ_STORE(t, a)		__f->a = a;
#define __FJQ_LOAD(t, a)		, __f->a

/**
 * FJQ_TASK() - define a function that can be forked
 * @type: of its result
 * @name: of the function, which is static
 * @...: one to six pairs of a type and a name, as with SYSCALL_DEFINE()
 *
 * The body follows, and has its worker as ``w``.  It is also an ordinary function,
 * ``name(w, ...)``, which checks neither the stack nor cancellation.
 *
 * If a typed task cannot run, because its job is cancelled or has no stack left, its
 * result is all zeros.  The whole job is then cancelled, and fails with that reason.
 */
#define FJQ_TASK(type, name, ...)								\
_Pragma("GCC diagnostic error \"-Wint-conversion\"")						\
FJQ_FUTURE(name) {										\
	struct fjq_task __task;									\
	__FJQ_MAP(__FJQ_FIELD, __VA_ARGS__)							\
	type __result;										\
};												\
static type name(struct fjq_worker *w __FJQ_MAP(__FJQ_PARAM, __VA_ARGS__));			\
static int name##_task(struct fjq_worker *w, struct fjq_task *task)				\
{												\
	FJQ_FUTURE(name) *__f = container_of(task, FJQ_FUTURE(name), __task);			\
												\
	__f->__result = name(w __FJQ_MAP(__FJQ_LOAD, __VA_ARGS__));				\
	return 0;										\
}												\
static __always_inline struct fjq_task *							\
__fjq_init_##name(FJQ_FUTURE(name) *__f __FJQ_MAP(__FJQ_PARAM, __VA_ARGS__))			\
{												\
	fjq_task_init(&__f->__task, name##_task);						\
	__FJQ_MAP(__FJQ_STORE, __VA_ARGS__)							\
	return &__f->__task;									\
}												\
static __always_inline type __fjq_result_##name(struct fjq_worker *w, FJQ_FUTURE(name) *__f,	\
						int err)					\
{												\
	if (unlikely(err)) {									\
		__fjq_fail(w, err);								\
		memset(&__f->__result, 0, sizeof(type));					\
	}											\
	return __f->__result;									\
}												\
static __always_inline __maybe_unused type __fjq_join_##name(struct fjq_worker *w,		\
							     FJQ_FUTURE(name) *__f)		\
{												\
	if (likely(fjq_try_unfork(w, &__f->__task)))						\
		return name(w __FJQ_MAP(__FJQ_LOAD, __VA_ARGS__));				\
	return __fjq_result_##name(w, __f, __fjq_join(w, &__f->__task));			\
}												\
static noinline __maybe_unused type								\
__fjq_slow_call_##name(struct fjq_worker *w __FJQ_MAP(__FJQ_PARAM, __VA_ARGS__))		\
{												\
	FJQ_FUTURE(name) __f;									\
												\
	return __fjq_result_##name(w, &__f, __fjq_call(w,					\
		__fjq_init_##name(&__f __FJQ_MAP(__FJQ_ARG, __VA_ARGS__))));			\
}												\
static __always_inline __maybe_unused int							\
__fjq_invoke_##name(int (*__invoke)(struct fjq_pool *pool, struct fjq_task *task),		\
		    struct fjq_pool *__pool, type *__to __FJQ_MAP(__FJQ_PARAM, __VA_ARGS__))	\
{												\
	FJQ_FUTURE(name) __f;									\
	int __err = __invoke(__pool, __fjq_init_##name(&__f __FJQ_MAP(__FJQ_ARG, __VA_ARGS__)));\
												\
	if (!__err)										\
		*__to = __f.__result;								\
	return __err;										\
}												\
static type name(struct fjq_worker *w __FJQ_MAP(__FJQ_PARAM, __VA_ARGS__))

/**
 * FJQ_FUTURE() - the type of a variable that holds one fork of a typed task
 * @name: as given to FJQ_TASK()
 */
#define FJQ_FUTURE(name)		struct name##_future

/**
 * FJQ_FORK() - fjq_fork() for a typed task
 * @w: the worker that the calling task was given
 * @name: as given to FJQ_TASK()
 * @future: the address of a FJQ_FUTURE(), which must be joined
 * @...: the task's arguments
 */
#define FJQ_FORK(w, name, future, ...)	fjq_fork(w, __fjq_init_##name(future, __VA_ARGS__))

/**
 * FJQ_JOIN() - fjq_join() for a typed task
 * @w: the worker that the calling task was given
 * @name: as given to FJQ_TASK()
 * @future: as given to FJQ_FORK()
 *
 * Return: The task's result.  If nobody stole it, this is a direct call.
 */
#define FJQ_JOIN(w, name, future)	__fjq_join_##name(w, future)

/**
 * FJQ_CALL() - fjq_call() for a typed task
 * @w: the worker that the calling task was given; it is evaluated twice
 * @name: as given to FJQ_TASK()
 * @...: the task's arguments
 *
 * Return: The task's result.
 */
#define FJQ_CALL(w, name, ...) \
	(likely(fjq_all_clear(w)) ? name(w, __VA_ARGS__) : __fjq_slow_call_##name(w, __VA_ARGS__))

/**
 * FJQ_INVOKE() - fjq_invoke() for a typed task
 * @pool: NULL for the common pool
 * @result: where to put the task's result, if all of its tasks ran
 * @name: as given to FJQ_TASK()
 * @...: the task's arguments
 *
 * Return: 0, or -ECANCELED or -EOVERFLOW if one of the tasks did not run.
 */
#define FJQ_INVOKE(pool, result, name, ...) \
	__fjq_invoke_##name(fjq_invoke, pool, result, __VA_ARGS__)

/**
 * FJQ_INVOKE_KILLABLE() - fjq_invoke_killable() for a typed task
 * @pool: as for FJQ_INVOKE(), like the rest
 * @result: where to put the task's result
 * @name: as given to FJQ_TASK()
 * @...: the task's arguments
 *
 * Return: As FJQ_INVOKE(), but -EINTR if a fatal signal cancelled it.
 */
#define FJQ_INVOKE_KILLABLE(pool, result, name, ...) \
	__fjq_invoke_##name(fjq_invoke_killable, pool, result, __VA_ARGS__)

#endif /* _LINUX_FJQ_TYPED_H */
