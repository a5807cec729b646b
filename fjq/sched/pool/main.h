/* SPDX-License-Identifier: GPL-2.0 */
/* What puts the parts together: the threads' main loops, the tick, and a pool's life. */
#ifndef _FJQ_MAIN_H
#define _FJQ_MAIN_H

#include "../queues/queues.h"

/* main.c and tick.c */
bool fjq_serve(struct fjq_thread *t);
void fjq_rest(struct fjq_thread *t, bool seated);
void fjq_thread_main(struct fjq_thread *t);
void fjq_ticks_init(struct fjq_pool *pool);
void fjq_ticks_stop(struct fjq_pool *pool);

/* create.c */
void fjq_spares_init(struct fjq_pool *pool, int max);
void fjq_spares_set_max(struct fjq_pool *pool, unsigned int max);
int fjq_kthreads_start(struct fjq_pool *pool);
void fjq_kthreads_stop(struct fjq_pool *pool);

/* pool.c, queues.c and start.c */
bool fjq_name_valid(const char *name);
struct fjq_pool *fjq_pool_alloc(const char *name, const struct fjq_pool_attrs *attrs, gfp_t gfp);
int fjq_pool_populate(struct fjq_pool *pool);
int fjq_pool_register(struct fjq_pool *pool);
void fjq_pool_unregister(struct fjq_pool *pool);
void fjq_pool_free(struct fjq_pool *pool);
struct fjq_pool *fjq_pool_create_from_params(const char *name);
void fjq_highpri_exit(void);
int fjq_sched_init(void);
void fjq_sched_exit(void);

/* Has a seat called @t, or has it been given a hand-off? */
static inline bool fjq_called(struct fjq_thread *t)
{
	/* CALL: pairs with the releases in fjq_shift_set() and fjq_hand_off(). */
	return fjq_load_acquire(&t->own_shift.state) != FJQ_IDLE ||
	       fjq_load_acquire(&t->kthread.handoff);
}

#endif /* _FJQ_MAIN_H */
