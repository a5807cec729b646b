// SPDX-License-Identifier: GPL-2.0
/* fjqctl trace: record fjq's tracepoints, in a buffer of its own, while a command runs. */

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "fjqctl.h"

#define TRACEFS		"/sys/kernel/tracing"
#define BUFFER_KB	"8192"		/* for each CPU: about 200,000 events */

static char instance[64];

static void instance_remove(void)
{
	rmdir(instance);
}

static FILE *instance_open(const char *name, const char *mode)
{
	char path[PATH_MAX];
	FILE *file;

	snprintf(path, sizeof(path), "%s/%s", instance, name);
	file = fopen(path, mode);
	if (!file)
		die(EXIT_FAILURE, "%s: %m; is the fjq module loaded?", path);
	return file;
}

static void instance_set(const char *name, const char *value)
{
	FILE *file = instance_open(name, "we");

	fputs(value, file);
	if (fclose(file))
		die(EXIT_FAILURE, "cannot set the trace's %s: %m", name);
}

/* An instance inherits the machine's options, and these would change how its lines read. */
static void instance_plain_lines(void)
{
	static const char * const unwanted[] = {
		"options/irq-info", "options/latency-format", "options/raw", "options/hex",
		"options/bin", "options/fields",
	};
	char path[PATH_MAX];

	for (size_t i = 0; i < ARRAY_SIZE(unwanted); i++) {
		/* Older kernels do not have them all. */
		snprintf(path, sizeof(path), "%s/%s", instance, unwanted[i]);
		if (!access(path, F_OK))
			instance_set(unwanted[i], "0");
	}
	instance_set("trace_options", "context-info");
}

static void instance_create(void)
{
	snprintf(instance, sizeof(instance), TRACEFS "/instances/fjqctl-%d", getpid());
	if (mkdir(instance, 0700))
		die(EXIT_FAILURE, "cannot trace: %m; %s",
		    errno == ENOENT ? "mount tracefs at " TRACEFS : "run as root");
	atexit(instance_remove);
	instance_set("buffer_size_kb", BUFFER_KB);
	instance_set("trace_clock", "mono");
	instance_plain_lines();
	instance_set("trace_options", "nooverwrite");
	instance_set("events/fjq/enable", "1");
}

static bool events_dropped(void)
{
	unsigned long long dropped = 0, count;

	for (long cpu = 0; cpu < sysconf(_SC_NPROCESSORS_CONF); cpu++) {
		char name[64], line[128];
		FILE *stats;

		snprintf(name, sizeof(name), "per_cpu/cpu%ld/stats", cpu);
		stats = instance_open(name, "re");
		while (fgets(line, sizeof(line), stats)) {
			if (sscanf(line, "dropped events: %llu", &count) == 1)
				dropped += count;
		}
		fclose(stats);
	}
	return dropped;
}

static pid_t child;

/* The trace is written when the command ends, however that comes about. */
static void pass_on(int sig)
{
	if (child)
		kill(child, sig);
}

static int command_run(char **command)
{
	struct sigaction action = { .sa_handler = pass_on, .sa_flags = SA_RESTART };
	int status;

	sigaction(SIGINT, &action, NULL);
	sigaction(SIGTERM, &action, NULL);
	sigaction(SIGHUP, &action, NULL);
	errno = posix_spawnp(&child, command[0], NULL, NULL, command, environ);
	if (errno || waitpid(child, &status, 0) < 0)
		die(errno == ENOENT ? 127 : 126, "%s: %m", command[0]);
	child = 0;
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

static void refuse_to_replace_input(const char *name, char **command)
{
	struct stat out, st;

	if (stat(name, &out))
		return;
	for (; *command; command++) {
		if (!stat(*command, &st) && same_storage(&out, &st))
			die(EXIT_USAGE, "%s: the trace would replace what the command reads", name);
	}
}

int trace_main(char **operands)
{
	const char *name = options.output ?: "fjq-trace.json";
	unsigned long steals;
	FILE *trace, *out;
	int status;

	if (!*operands)
		die(EXIT_USAGE, "trace needs a command, after --");
	refuse_to_replace_input(name, operands);
	instance_create();
	/* Find out now if it cannot be written, but keep an older trace until there is a new. */
	out = fopen(name, "ae");
	if (!out)
		die(EXIT_FAILURE, "%s: %m", name);
	status = command_run(operands);
	instance_set("tracing_on", "0");

	if (!freopen(name, "we", out))
		die(EXIT_FAILURE, "%s: %m", name);
	trace = instance_open("trace", "re");
	steals = timeline_write(trace, out);
	fclose(trace);
	if (ferror(out) || fclose(out))
		die(EXIT_FAILURE, "%s: %m", name);
	complain("wrote %s, with %lu steals%s", name, steals,
		 events_dropped() ? "; the buffer filled, so the end is missing" : "");
	return status;
}
