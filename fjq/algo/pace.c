// SPDX-License-Identifier: GPL-2.0
/*
 * The size of a loop's chunks.  Each runner reads the clock after a budget of units, and sizes
 * its chunks to take a few microseconds.
 *
 * That alone would fail a body whose every call has a fixed cost, such as a seek to its start:
 * its calls are slow, so its chunks shrink, so it pays that cost more often.  So now and then
 * a runner probes.  It times a chunk of one unit, and then a longer one.  What the one unit
 * took beyond its share of the longer chunk is fixed cost, and chunks grow until they dwarf it.
 */

#include <linux/math64.h>
#include <linux/minmax.h>

#include "pace.h"

/* The most that a chunk should take, and how often a runner reads the clock. */
#define FJQ_CHUNK_NS		(20 * NSEC_PER_USEC)
/* A chunk is at most this many times the last, and takes at least this fraction of that time. */
#define FJQ_CHUNK_FACTOR	16
/* However cheap the items so far, slow ones may follow, so a chunk has at most this many ... */
#define FJQ_COARSE_UNITS	1024
/* ... or else this part of the loop. */
#define FJQ_COARSE_CHUNKS	128
/* A shorter measurement is mostly the clock's own cost. */
#define FJQ_MEASURABLE_NS	NSEC_PER_USEC
/* Work that is over sooner than this does not repay a wake-up. */
#define FJQ_WORTH_HELP_NS	(100 * NSEC_PER_USEC)
/* These two keep a rate within 64 bits, beyond which x86's division traps. */
#define FJQ_MAX_TIMED_UNITS	BIT_ULL(44)
#define FJQ_MAX_FIXED_NS	(10 * NSEC_PER_MSEC)

/* The readings go in rounds.  Those with these numbers begin a probe and end its two chunks. */
enum { FJQ_PROBE_BEGIN = 2, FJQ_PROBE_SINGLE, FJQ_PROBE_LONGER, FJQ_READINGS_PER_ROUND = 10 };

/* The longer chunk of a probe has at least this many units. */
#define FJQ_PROBE_UNITS		4
/* A chunk should take this many times the fixed cost, ... */
#define FJQ_FIXED_FACTOR	32
/* ... but a probe can be wrong, so that leaves each thread 16 chunks at least. */
#define FJQ_LOG_FEWEST_CHUNKS	4
/* At the loop's end such chunks shrink to an eighth, or to this many units if that is less. */
#define FJQ_MAX_LEAST_CHUNK	16

/* The most units that a fixed cost may put in a chunk. */
static u64 fjq_longest_chunk(const struct fjq_loop_state *state, u64 coarse)
{
	return min3(state->nr_claimable >> (state->log_threads + FJQ_LOG_FEWEST_CHUNKS), coarse,
		    state->units_per_call);
}

/* The runner's last @timed units took @ns.  Allow for the fixed cost, and go on with the probes. */
static void fjq_runner_probe(struct fjq_runner *runner, u64 longest, u64 timed, u64 ns)
{
	u64 enough = 0;

	if (runner->readings == FJQ_PROBE_LONGER)
		runner->fixed_ns -= min(runner->fixed_ns, div64_u64(ns, timed));
	if (runner->fixed_ns >= FJQ_MEASURABLE_NS)
		enough = min(mul_u64_u64_div_u64(timed, FJQ_FIXED_FACTOR * runner->fixed_ns, ns),
			     longest);
	runner->chunk = max(runner->chunk, enough);
	runner->least_chunk = clamp_t(u64, enough / 8, 1, FJQ_MAX_LEAST_CHUNK);

	if (runner->readings == FJQ_PROBE_BEGIN) {
		runner->longer_chunk = max_t(u64, runner->chunk, FJQ_PROBE_UNITS);
		runner->chunk = 1;
		runner->budget = 1;
	}
	runner->readings = (runner->readings + 1) % FJQ_READINGS_PER_ROUND;
}

/* Returns false if @ns is too short to go by, so that the measurement is to continue. */
static bool fjq_runner_resize(struct fjq_worker *w, struct fjq_loop_state *state,
			      struct fjq_runner *runner, u64 ns)
{
	u64 most = min(runner->units, U64_MAX / FJQ_CHUNK_FACTOR) * FJQ_CHUNK_FACTOR;
	u64 coarse = max_t(u64, state->nr_claimable / FJQ_COARSE_CHUNKS, FJQ_COARSE_UNITS);
	u64 timed = min(runner->units, FJQ_MAX_TIMED_UNITS), longest;
	u64 left = state->nr_claimable - runner->done;

	runner->budget = most;
	runner->chunk = min(most, coarse);
	if (ns < FJQ_MEASURABLE_NS)
		return false;
	if (ns > FJQ_CHUNK_NS / FJQ_CHUNK_FACTOR)
		runner->budget = mul_u64_u64_div_u64(most / FJQ_CHUNK_FACTOR, FJQ_CHUNK_NS,
						     ns) ?: 1;
	runner->chunk = clamp(state->fine_chunk, runner->budget / FJQ_CHUNK_FACTOR, runner->budget);
	runner->chunk = min(runner->chunk, coarse);
	longest = fjq_longest_chunk(state, coarse);
	if (longest >= FJQ_PROBE_UNITS)
		fjq_runner_probe(runner, longest, timed, ns);
	if (!READ_ONCE(state->recruiting) &&
	    left > mul_u64_u64_div_u64(timed, FJQ_WORTH_HELP_NS, ns)) {
		WRITE_ONCE(state->recruiting, true);
		fjq_recruit(w);
	}
	return true;
}

/* The runner has used up its budget.  Size its chunks by how long that took. */
void fjq_runner_pace(struct fjq_worker *w, struct fjq_loop_state *state, struct fjq_runner *runner)
{
	u64 now = fjq_rough_ns(), ns = now - runner->since_ns;

	if (runner->readings == FJQ_PROBE_SINGLE) {
		/* The next reading takes the unit's own cost off this. */
		runner->fixed_ns = min_t(u64, ns, FJQ_MAX_FIXED_NS);
		runner->chunk = runner->longer_chunk;
		runner->budget = runner->longer_chunk;
		runner->readings++;
	} else if (!fjq_runner_resize(w, state, runner, ns)) {
		return;
	}
	runner->since_ns = now;
	runner->units = 0;
}
