// SPDX-License-Identifier: GPL-2.0
/* The progress bar, on standard error. */

#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "fjqctl.h"

#define BAR_WIDTH	40

static const char erase_line[] = "\r\033[K";
static bool drawn;

/* Dying closes the device, which cancels the jobs.  All that is left to do is tidy up. */
static void interrupted(int sig)
{
	(void)!write(STDERR_FILENO, erase_line, sizeof(erase_line) - 1);
	raise(sig);
}

static void tidy_up_on(int sig)
{
	struct sigaction old, action = { .sa_handler = interrupted, .sa_flags = SA_RESETHAND };

	if (!sigaction(sig, NULL, &old) && old.sa_handler == SIG_DFL)
		sigaction(sig, &action, NULL);
}

void progress_draw(int device, uint64_t id)
{
	struct fjq_progress progress;
	char bar[BAR_WIDTH + 1] = "";
	double part;

	if (!isatty(STDERR_FILENO) || fjq_get_progress(device, id, &progress) || !progress.total)
		return;
	tidy_up_on(SIGINT);
	tidy_up_on(SIGTERM);
	part = (double)progress.done / progress.total;
	memset(bar, '#', part * BAR_WIDTH);
	fflush(stdout);
	fprintf(stderr, "\r[%-*s] %3d%% of %.1f MiB", BAR_WIDTH, bar, (int)(part * 100),
		progress.total / 1048576.0);
	drawn = true;
}

void progress_erase(void)
{
	if (drawn)
		fputs(erase_line, stderr);
	drawn = false;
}
