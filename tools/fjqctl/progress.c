// SPDX-License-Identifier: GPL-2.0
/* The progress bar, on standard error. */

#include <signal.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "fjqctl.h"

#define BAR_WIDTH	40

static const char erase_line[] = "\r\033[K";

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

/* Returns true if there is now a bar to erase. */
bool progress_draw(int device, uint64_t id)
{
	struct fjq_progress progress;
	char bar[BAR_WIDTH + 1] = "";
	double part;

	if (fjq_get_progress(device, id, &progress) || !progress.total)
		return false;
	tidy_up_on(SIGINT);
	tidy_up_on(SIGTERM);
	part = (double)MIN(progress.done, progress.total) / progress.total;
	memset(bar, '#', part * BAR_WIDTH);
	fflush(stdout);
	fprintf(stderr, "\r[%-*s] %3d%% of %.1f MiB", BAR_WIDTH, bar, (int)(part * 100),
		progress.total / 1048576.0);
	return true;
}

void progress_erase(void)
{
	fputs(erase_line, stderr);
}
