// SPDX-License-Identifier: GPL-2.0
/* fjqctl top: the table of workers in debugfs, as rates, and each queue's backlog. */

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "fjqctl.h"

#define WORKERS_FILE	"/sys/kernel/debug/fjq/workers"
#define QUEUES_FILE	"/sys/kernel/debug/fjq/queues"

struct row {
	char pool[48], kind[8], state[8], function[128];
	unsigned int id, pid, cpu;
	unsigned long long queue, tasks, steals, cpu_us;
};

struct sample {
	double seconds;
	size_t nr_rows;
	struct row *rows;
};

static FILE *table_open(const char *path)
{
	FILE *file = fopen(path, "re");

	if (!file)
		die(EXIT_FAILURE, "%s: %m; %s", path,
		    errno == ENOENT ? "load fjq " FJQ_VERSION ", and mount debugfs" :
				      "run as root");
	return file;
}

static void sample_take(struct sample *sample)
{
	FILE *file = table_open(WORKERS_FILE);
	struct timespec now;
	char line[1024];
	struct row row;

	clock_gettime(CLOCK_MONOTONIC, &now);
	sample->seconds = now.tv_sec + now.tv_nsec / 1e9;
	sample->nr_rows = 0;
	while (fgets(line, sizeof(line), file)) {
		if (sscanf(line, "%47s %u %7s %u %u %7s %llu %llu %llu %llu %*s %127s", row.pool,
			   &row.id, row.kind, &row.pid, &row.cpu, row.state, &row.queue, &row.tasks,
			   &row.steals, &row.cpu_us, row.function) != 11)
			continue;
		sample->rows = reallocarray(sample->rows, sample->nr_rows + 1, sizeof(row));
		if (!sample->rows)
			die(EXIT_FAILURE, "%m");
		sample->rows[sample->nr_rows++] = row;
	}
	fclose(file);
}

/* A thread that is new has no rates yet, so it is compared with itself. */
static const struct row *sample_find(const struct sample *sample, const struct row *row)
{
	for (const struct row *old = sample->rows; old < sample->rows + sample->nr_rows; old++) {
		if (old->pid == row->pid && old->id == row->id && !strcmp(old->pool, row->pool))
			return old;
	}
	return row;
}

static void row_print(const struct row *row, const struct row *old, double seconds)
{
	double load = (row->cpu_us - old->cpu_us) / seconds / 1e4;
	double tasks = (row->tasks - old->tasks) / seconds;
	double steals = (row->steals - old->steals) / seconds;

	if (options.json) {
		fputs("{\"pool\": ", stdout);
		print_json_string(stdout, row->pool);
		printf(", \"id\": %u, \"kind\": \"%s\", \"cpu\": %u, ", row->id, row->kind,
		       row->cpu);
		printf("\"state\": \"%s\", \"load\": %.1f, \"queue\": %llu, ", row->state, load,
		       row->queue);
		printf("\"tasks_per_s\": %.0f, \"steals_per_s\": %.0f, \"function\": \"%s\"}\n",
		       tasks, steals, row->function);
	} else {
		printf("%-10s %4u %-6s %3u %-7s %5.1f %5llu %10.0f %8.0f %s\n", row->pool, row->id,
		       row->kind, row->cpu, row->state, load, row->queue, tasks, steals,
		       row->function);
	}
}

static void queues_print(void)
{
	unsigned long long queued, active, max_active;
	char line[1024], pool[256], name[256];
	FILE *file = table_open(QUEUES_FILE);

	if (!options.json)
		printf("\n%-10s %-24s %10s %10s %10s\n", "POOL", "QUEUE", "QUEUED", "ACTIVE",
		       "MAX_ACTIVE");
	while (fgets(line, sizeof(line), file)) {
		if (sscanf(line, "%255s %255s %llu %llu %llu", pool, name, &queued, &active,
			   &max_active) != 5)
			continue;
		if (!options.json) {
			printf("%-10s %-24s %10llu %10llu %10llu\n", pool, name, queued, active,
			       max_active);
			continue;
		}
		fputs("{\"pool\": ", stdout);
		print_json_string(stdout, pool);
		fputs(", \"kind\": \"queue\", \"name\": ", stdout);
		print_json_string(stdout, name);
		printf(", \"queued\": %llu, \"active\": %llu, \"max_active\": %llu}\n", queued,
		       active, max_active);
	}
	fclose(file);
}

static void screen_print(const struct sample *now, const struct sample *before)
{
	if (!options.json)
		printf("%s%-10s %4s %-6s %3s %-7s %5s %5s %10s %8s %s\n",
		       isatty(STDOUT_FILENO) ? "\033[H\033[J" : "", "POOL", "ID", "KIND", "CPU",
		       "STATE", "LOAD%", "QUEUE", "TASKS/S", "STEALS/S", "FUNCTION");
	for (const struct row *row = now->rows; row < now->rows + now->nr_rows; row++)
		row_print(row, sample_find(before, row), now->seconds - before->seconds);
	queues_print();
}

int top_main(char **operands)
{
	uint64_t ms = parse_range("--interval", options.interval ?: "1000", 1, UINT64_MAX);
	uint64_t screens = options.count ? parse_count("--count", options.count) : UINT64_MAX;
	struct timespec pause = { ms / 1000, ms % 1000 * 1000000 };
	struct sample samples[2] = { };

	if (*operands)
		die(EXIT_USAGE, "top takes no operands");
	sample_take(&samples[1]);
	for (uint64_t n = 0; n < screens && !fflush(stdout); n++) {
		nanosleep(&pause, NULL);
		sample_take(&samples[n % 2]);
		screen_print(&samples[n % 2], &samples[!(n % 2)]);
	}
	free(samples[0].rows);
	free(samples[1].rows);
	return EXIT_SUCCESS;
}
