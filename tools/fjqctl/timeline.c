// SPDX-License-Identifier: GPL-2.0
/*
 * From the text of a kernel trace to the Trace Event format, which Perfetto opens.
 * Each thread is a track, each root or stolen task a slice, and each steal an arrow
 * from the victim's slice to the thief's.
 */

#include <stdlib.h>
#include <string.h>

#include "fjqctl.h"

/* A line begins with the thread's name, which may hold anything, in this many columns. */
#define COMM_WIDTH	16

struct event {
	char comm[COMM_WIDTH + 1], name[32];
	int pid;
	double us;
	const char *fields;
};

struct track {
	int pid;
	unsigned int depth;	/* of slices that are open */
	int victim;		/* of the steal whose task starts next, or 0 */
	double stolen_us;
};

struct timeline {
	FILE *out;
	struct track *tracks;
	size_t nr_tracks;
	unsigned long arrows;
};

static bool event_parse(const char *line, struct event *event)
{
	int used = 0;

	/* The option record-tgid puts a column between the thread's id and the CPU's bracket. */
	if (strnlen(line, COMM_WIDTH) < COMM_WIDTH ||
	    sscanf(line + COMM_WIDTH, "-%d%*[^[][%*d] %lf: fjq_%31[a-z_]: %n", &event->pid,
		   &event->us, event->name, &used) != 3 || !used)
		return false;
	snprintf(event->comm, sizeof(event->comm), "%.*s", COMM_WIDTH, line);
	event->us *= 1e6;
	event->fields = line + COMM_WIDTH + used;
	return true;
}

/* Begin a record, which the caller ends. */
static void record(struct timeline *t, char phase, int pid, double us, const char *name)
{
	fprintf(t->out, ",\n{\"ph\": \"%c\", \"pid\": 1, \"tid\": %d, \"ts\": %.3f, ", phase, pid, us);
	fputs("\"cat\": \"fjq\", \"name\": ", t->out);
	print_json_string(t->out, name);
}

static void record_with(struct timeline *t, char phase, const struct event *event,
			const char *name, const char *key, const char *value)
{
	record(t, phase, event->pid, event->us, name);
	fprintf(t->out, ", \"args\": {\"%s\": ", key);
	print_json_string(t->out, value);
	fputs("}}", t->out);
}

static struct track *track_of(struct timeline *t, const struct event *event)
{
	for (size_t i = 0; i < t->nr_tracks; i++) {
		if (t->tracks[i].pid == event->pid)
			return &t->tracks[i];
	}
	t->tracks = reallocarray(t->tracks, t->nr_tracks + 1, sizeof(*t->tracks));
	if (!t->tracks)
		die(EXIT_FAILURE, "%m");
	t->tracks[t->nr_tracks] = (struct track) { .pid = event->pid };
	record_with(t, 'M', event, "thread_name", "name", event->comm + strspn(event->comm, " "));
	return &t->tracks[t->nr_tracks++];
}

static void task_start(struct timeline *t, struct track *track, const struct event *event)
{
	const char *fn = strstr(event->fields, "fn=");

	record_with(t, 'B', event, fn ? fn + strlen("fn=") : "task", "fields", event->fields);
	track->depth++;
	if (!track->victim)
		return;
	/* Perfetto starts an arrow at the track's last event, so give it one. */
	record(t, 'i', track->victim, track->stolen_us, "stolen");
	putc('}', t->out);
	record(t, 's', track->victim, track->stolen_us, "steal");
	fprintf(t->out, ", \"id\": %lu}", ++t->arrows);
	record(t, 'f', event->pid, event->us, "steal");
	fprintf(t->out, ", \"id\": %lu, \"bp\": \"e\"}", t->arrows);
	track->victim = 0;
}

static void event_write(struct timeline *t, const struct event *event)
{
	const char *victim = strstr(event->fields, "victim_pid=");
	struct track *track = track_of(t, event);

	if (victim) {
		track->victim = atoi(victim + strlen("victim_pid="));
		track->stolen_us = event->us;
	} else if (!strcmp(event->name, "task_start")) {
		task_start(t, track, event);
	} else if (strcmp(event->name, "task_end")) {
		record_with(t, 'i', event, event->name, "fields", event->fields);
	} else if (track->depth) {
		track->depth--;
		record(t, 'E', event->pid, event->us, "");
		putc('}', t->out);
	}
}

/* Returns the number of steals. */
unsigned long timeline_write(FILE *trace, FILE *out)
{
	struct timeline t = { .out = out };
	struct event event;
	char line[1024];

	fputs("{\"traceEvents\": [\n", out);
	fputs("{\"ph\": \"M\", \"pid\": 1, \"name\": \"process_name\", \"args\": {\"name\": \"fjq\"}}",
	      out);
	while (fgets(line, sizeof(line), trace)) {
		line[strcspn(line, "\n")] = '\0';
		if (event_parse(line, &event))
			event_write(&t, &event);
	}
	fputs("\n]}\n", out);
	free(t.tracks);
	return t.arrows;
}
