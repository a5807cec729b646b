// SPDX-License-Identifier: GPL-2.0
/* The examples of Documentation/guide.rst, which quotes the parts between the marks. */

#include <linux/delay.h>
#include <linux/fjq.h>
#include <linux/jhash.h>
#include <linux/module.h>
#include <linux/rbtree.h>
#include <linux/scatterlist.h>
#include <linux/slab.h>
#include <linux/xarray.h>

#define COUNT		100000
#define RECORD_WORDS	1000	/* divides COUNT */
#define NR_NODES	1000

/* [typed] */
FJQ_TASK(unsigned int, count_nodes, const struct rb_node *, node)
{
	FJQ_FUTURE(count_nodes) right;
	unsigned int left;

	if (!node)
		return 0;
	FJQ_FORK(w, count_nodes, &right, node->rb_right);
	left = FJQ_CALL(w, count_nodes, node->rb_left);
	return left + 1 + FJQ_JOIN(w, count_nodes, &right);
}

static int count_tree(const struct rb_root *tree, unsigned int *count)
{
	return FJQ_INVOKE(NULL, count, count_nodes, tree->rb_node);
}

/* [loop] */
static int fill(struct fjq_worker *w, u64 start, u64 end, void *arg)
{
	u32 *array = arg;

	for (u32 i = start; i < end; i++)
		array[i] = i * 7919 % COUNT;
	return 0;
}

static int fill_all(u32 *array)
{
	return fjq_for(NULL, 0, COUNT, 0, fill, array);
}

/* [search] */
struct search {
	const u32 *array;
	u32 least;
	atomic64_t first;
};

static int match(struct fjq_worker *w, u64 start, u64 end, unsigned int slot, void *arg)
{
	struct search *s = arg;

	for (u64 i = start; i < end; i++) {
		if (s->array[i] >= s->least) {
			fjq_lower_limit(&s->first, i);
			break;
		}
	}
	return 0;
}

/* @index gets the place of the first item that is at least @least, or COUNT. */
static int find_first(const u32 *array, u32 least, u64 *index)
{
	struct search s = { .array = array, .least = least, .first = ATOMIC64_INIT(COUNT) };
	struct fjq_loop loop = { .end = COUNT, .body = match, .arg = &s, .limit = &s.first };
	int err = fjq_loop_run(NULL, &loop);

	*index = atomic64_read(&s.first);
	return err;
}

/* [list] */
static void *next_in_list(void *head, void *prev, unsigned long *index)
{
	struct list_head *node = prev ?: head;

	return list_is_last(node, head) ? NULL : node->next;
}

static int each_in_list(struct list_head *list, fjq_each_fn body, void *arg)
{
	return fjq_each(NULL, list, next_in_list, body, arg);
}

/* [xarray] */
static void *next_in_xarray(void *xa, void *prev, unsigned long *index)
{
	if (prev)
		return xa_find_after(xa, index, ULONG_MAX, XA_PRESENT);
	return xa_find(xa, index, ULONG_MAX, XA_PRESENT);
}

static int each_in_xarray(struct xarray *xa, fjq_each_fn body, void *arg)
{
	return fjq_each(NULL, xa, next_in_xarray, body, arg);
}

/* [scatterlist] */
static void *next_segment(void *first, void *prev, unsigned long *index)
{
	return prev ? sg_next(prev) : first;
}

static int each_segment(struct scatterlist *first, fjq_each_fn body, void *arg)
{
	return fjq_each(NULL, first, next_segment, body, arg);
}

/* [reduce] */
static int add_items(struct fjq_worker *w, u64 start, u64 end, void *acc, void *array)
{
	for (u64 i = start; i < end; i++)
		*(u64 *)acc += ((u32 *)array)[i];
	return 0;
}

static void add_sums(void *acc, const void *next, void *array)
{
	*(u64 *)acc += *(const u64 *)next;
}

static int sum_all(u32 *array, u64 *sum)
{
	struct fjq_fold fold = {
		.end = COUNT,
		.size = sizeof(*sum),
		.fold = add_items,
		.combine = add_sums,
		.arg = array,
	};

	return fjq_reduce(NULL, &fold, sum);
}

/* [sort] */
static int compare(const void *a, const void *b, const void *priv)
{
	return (*(u32 *)a > *(u32 *)b) - (*(u32 *)a < *(u32 *)b);
}

static int sort_all(u32 *array)
{
	return fjq_sort(NULL, array, COUNT, sizeof(*array), compare, NULL, NULL);
}

/* [group] */
struct walk {
	struct fjq_group group;
	atomic_t visited;
};

static int visit(struct fjq_worker *w, struct fjq_group *group, void *args)
{
	struct rb_node *node = *(struct rb_node **)args;

	if (!node)
		return 0;
	atomic_inc(&container_of(group, struct walk, group)->visited);
	return fjq_spawn(w, group, visit, &node->rb_left, sizeof(node->rb_left)) ?:
	       fjq_spawn(w, group, visit, &node->rb_right, sizeof(node->rb_right));
}

static int walk_tree(struct rb_root *tree, unsigned int *count)
{
	struct walk walk = { .visited = ATOMIC_INIT(0) };
	int err = fjq_group_run(NULL, &walk.group, visit, &tree->rb_node);

	*count = atomic_read(&walk.visited);
	return err;
}

/* [pipeline] */
struct stream {
	const u32 *next, *end;		/* the source's */
	u32 digest;			/* the sink's */
};

struct record {
	const u32 *words;
	u32 hash;
};

static int read_record(struct fjq_worker *w, void *item, void *arg)
{
	struct record *record = item;
	struct stream *stream = arg;

	if (stream->next == stream->end)
		return FJQ_PIPELINE_END;
	record->words = stream->next;
	stream->next += RECORD_WORDS;
	return 0;
}

static int hash_record(struct fjq_worker *w, void *item, unsigned int slot, void *arg)
{
	struct record *record = item;

	record->hash = jhash2(record->words, RECORD_WORDS, 0);
	return 0;
}

static int chain_record(struct fjq_worker *w, void *item, void *arg)
{
	struct record *record = item;
	struct stream *stream = arg;

	stream->digest = jhash_1word(record->hash, stream->digest);
	return 0;
}

static int digest_stream(struct stream *stream)
{
	struct fjq_pipeline pipeline = {
		.source = read_record,
		.work = hash_record,
		.sink = chain_record,
		.item_size = sizeof(struct record),
		.arg = stream,
	};

	return fjq_pipeline_run(NULL, &pipeline);
}

/* [completer] */
struct smallest {
	struct fjq_completer c;
	bool sorted;
	u32 *array;
	u64 *sum;
	struct fjq_fold fold;
	struct fjq_fold_state state;
};

/* Sort the array, and when that is complete, add up its first items. */
static int smallest_compute(struct fjq_worker *w, struct fjq_completer *c)
{
	struct smallest *s = container_of(c, struct smallest, c);
	struct fjq_completer *sorter;

	if (s->sorted) {
		fjq_reduce_init(&s->state, &s->fold, s->sum);
		fjq_completer_fork(w, c, &s->state.c);
		return 0;
	}
	sorter = fjq_sort_create(s->array, COUNT, sizeof(*s->array), compare, NULL, NULL);
	if (IS_ERR(sorter))
		return PTR_ERR(sorter);
	s->sorted = true;
	fjq_completer_fork(w, c, sorter);
	return FJQ_COMPLETER_AGAIN;
}

static int sum_smallest(u32 *array, u64 count, u64 *sum)
{
	static const struct fjq_completer_ops ops = { .compute = smallest_compute };
	struct smallest *s = kzalloc(sizeof(*s), GFP_KERNEL);
	int err;

	if (!s)
		return -ENOMEM;
	s->array = array;
	s->sum = sum;
	s->fold = (struct fjq_fold) {
		.end = count,
		.size = sizeof(*sum),
		.fold = add_items,
		.combine = add_sums,
		.arg = array,
	};
	fjq_completer_init(&s->c, &ops);
	err = fjq_completer_invoke(NULL, &s->c, false);
	kfree(s);
	return err;
}

/* [job] */
static struct fjq_task nap_task;
static struct fjq_job nap_job;

static int nap(struct fjq_worker *w, struct fjq_task *task)
{
	fjq_block_begin(w);
	msleep(50);
	fjq_block_end(w);
	return 0;
}

static void nap_done(struct fjq_job *job, int status)
{
	pr_info("fjq_tour: the nap ended with %d\n", status);
}

static int nap_start(struct fjq_pool *pool)
{
	fjq_task_init(&nap_task, nap);
	fjq_job_init(&nap_job, &nap_task, nap_done);
	return fjq_submit(pool, &nap_job);
}

/* [end] */

/* The examples that log nothing fail the module's loading if their answer is wrong. */
static int expect(const char *example, u64 got, u64 wanted)
{
	if (got == wanted)
		return 0;
	pr_err("fjq_tour: %s gave %llu, not %llu\n", example, got, wanted);
	return -EINVAL;
}

static bool node_before(struct rb_node *a, const struct rb_node *b)
{
	return a < b;
}

static int try_trees(void)
{
	struct rb_node *nodes = kvcalloc(NR_NODES, sizeof(*nodes), GFP_KERNEL);
	unsigned int counted = 0, walked = 0;
	struct rb_root tree = RB_ROOT;
	int err;

	if (!nodes)
		return -ENOMEM;
	for (int i = 0; i < NR_NODES; i++)
		rb_add(&nodes[i], &tree, node_before);
	err = count_tree(&tree, &counted) ?: walk_tree(&tree, &walked);
	kvfree(nodes);
	return err ?: expect("the typed task", counted, NR_NODES) ?:
	       expect("the group", walked, NR_NODES);
}

static int count_thing(struct fjq_worker *w, void *thing, unsigned long index, void *count)
{
	atomic_inc(count);
	return 0;
}

static int try_containers(void)
{
	struct scatterlist *segments = kvcalloc(NR_NODES, sizeof(*segments), GFP_KERNEL);
	struct list_head *nodes = kvcalloc(NR_NODES, sizeof(*nodes), GFP_KERNEL);
	int err = segments && nodes ? 0 : -ENOMEM;
	atomic_t count = ATOMIC_INIT(0);
	struct xarray xa;
	LIST_HEAD(list);

	xa_init(&xa);
	if (!err)
		sg_init_table(segments, NR_NODES);
	for (unsigned long i = 0; i < NR_NODES && !err; i++) {
		list_add(&nodes[i], &list);
		err = xa_insert(&xa, i * i * i, &nodes[i], GFP_KERNEL);
	}
	err = err ?: each_in_list(&list, count_thing, &count) ?:
	      expect("the list", atomic_xchg(&count, 0), NR_NODES) ?:
	      each_in_xarray(&xa, count_thing, &count) ?:
	      expect("the xarray", atomic_xchg(&count, 0), NR_NODES) ?:
	      each_segment(segments, count_thing, &count) ?:
	      expect("the scatterlist", atomic_xchg(&count, 0), NR_NODES);
	xa_destroy(&xa);
	kvfree(nodes);
	kvfree(segments);
	return err;
}

/* @array is sorted, so each item is its own index. */
static int try_arrays(u32 *array)
{
	struct stream stream = { .next = array, .end = array + COUNT };
	u64 index = 0, sum = 0;
	u32 digest = 0;

	for (int i = 0; i < COUNT; i += RECORD_WORDS)
		digest = jhash_1word(jhash2(array + i, RECORD_WORDS, 0), digest);
	return find_first(array, COUNT / 3, &index) ?: expect("the search", index, COUNT / 3) ?:
	       digest_stream(&stream) ?: expect("the pipeline", stream.digest, digest) ?:
	       fill_all(array) ?: sum_smallest(array, 100, &sum) ?:
	       expect("the completer", sum, 99 * 100 / 2);
}

static int __init tour_init(void)
{
	u32 *array = kvmalloc(array_size(COUNT, sizeof(*array)), GFP_KERNEL);
	u64 sum;
	int err;

	if (!array)
		return -ENOMEM;
	err = fill_all(array) ?: sum_all(array, &sum) ?: sort_all(array);
	if (!err)
		pr_info("fjq_tour: sum %llu, median %u\n", sum, array[COUNT / 2]);
	err = err ?: try_arrays(array) ?: try_trees() ?: try_containers();
	kvfree(array);
	return err ?: nap_start(NULL);
}

/* The job's code is in this module, so it must be over before the module goes. */
static void __exit tour_exit(void)
{
	fjq_pool_flush(NULL);
}

module_init(tour_init);
module_exit(tour_exit);

MODULE_DESCRIPTION("A tour of fjq's tasks, algorithms and jobs");
MODULE_LICENSE("GPL");
