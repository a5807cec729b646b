/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The pipeline's choice of runners, as in fjq/algo/pipeline.c.  Each atomic block is one hold
 * of the pipe's lock.  Any verdict of the clock is possible, and any callback may wait for all
 * the steps that one thread would have taken before it.  A helper may never come.
 *
 * It checks that a possible step always has an invitation or a watcher if a slot is free, that
 * no slot is used twice, and that every item is sunk.  With MEET the helpers do come, and the
 * work on one item waits for that on the next.
 *
 * pass: -DHELPERS=0 -DSLOTS=3
 * pass: -DHELPERS=1 -DSLOTS=3
 * pass: -DHELPERS=2 -DSLOTS=3
 * pass: -DHELPERS=2 -DSLOTS=2 -DMEET
 * fail: -DHELPERS=0 -DSLOTS=3 -DBUG_SOURCE_AHEAD_ALONE
 * fail: -DHELPERS=1 -DSLOTS=3 -DBUG_TINY_STEPS_ARE_LEFT
 * fail: -DHELPERS=1 -DSLOTS=3 -DBUG_TINY_STEPS_INVITE_NOBODY
 * fail: -DHELPERS=2 -DSLOTS=2 -DMEET -DBUG_LEAVER_HIDES_ITS_SLOT
 */

#define ITEMS	4
#define WINDOW	3

#define LEAVE	0
#define ARRIVE	1
#define LOOK	2
#define SOURCE	3
#define WORK	4
#define SINK	5

/* The pipe.  The first three count items. */
byte sourced, started, sunk;
bool worked[ITEMS + 1];
bool sourcing, sinking, ended, invited, watched;
byte nr_busy;
byte free_slots = SLOTS - 1;

bool moved;		/* a step has begun since the watcher's last look */
bool in_deque;		/* the invitation */

#ifdef BUG_SOURCE_AHEAD_ALONE
#define LEAD		2
#else
#define LEAD		(nr_busy > 0 -> 2 : 1)
#endif

#define CAN_SINK	(!sinking && worked[sunk])
#define CAN_SOURCE	(!sourcing && !ended && sourced - started < LEAD && sourced - sunk < WINDOW)
#define CAN_WORK	(started < sourced)
#define POSSIBLE	(CAN_SINK -> SINK : (CAN_SOURCE -> SOURCE : (CAN_WORK -> WORK : LEAVE)))
#define NEEDS_HELP	(!invited && !watched && nr_busy < SLOTS && POSSIBLE != LEAVE)

inline end_move()
{
	if
	:: move == ARRIVE -> invited = false
	:: move == LOOK -> watched = false
	:: move == SOURCE && item == ITEMS -> sourcing = false; ended = true; nr_busy--
	:: move == SOURCE && item < ITEMS -> sourcing = false; sourced++; nr_busy--
	:: move == WORK -> worked[item] = true; nr_busy--
	:: move == SINK -> sinking = false; sunk++; nr_busy--
	fi;
	item = 0
}

/* A look that finds nothing new, and is followed by another, changes no state and is left out. */
inline choose_move()
{
	if
	:: nr_busy == 0 -> move = POSSIBLE
	:: nr_busy > 0 && move == LOOK -> move = (moved -> LOOK : POSSIBLE)
	:: nr_busy > 0 && move >= SOURCE && POSSIBLE != LEAVE -> move = POSSIBLE
	/* It has just come, or has no step to take, or finds its steps tiny. */
	:: nr_busy > 0 && move != LOOK -> move = (watched -> LEAVE : LOOK)
#ifdef BUG_TINY_STEPS_ARE_LEFT
	:: nr_busy > 0 && move >= SOURCE -> move = LEAVE
#endif
	fi
}

inline begin_move()
{
	if
	:: move == SOURCE -> sourcing = true; item = sourced
	:: move == WORK -> item = started; started++
	:: move == SINK -> sinking = true; item = sunk
	:: move == LOOK -> watched = true; moved = false
	:: move == LEAVE -> skip
	fi;
	if
	:: move >= SOURCE -> nr_busy++; moved = watched; invite = NEEDS_HELP
	:: else -> skip
	fi;
#ifdef BUG_TINY_STEPS_INVITE_NOBODY
	if
	:: invite = false
	:: skip
	fi;
#endif
#ifdef BUG_LEAVER_HIDES_ITS_SLOT
	invite = (invite && free_slots > 0);
#endif
	invited = (invited || invite)
}

inline callback()
{
	if
	:: skip
#ifdef MEET
	:: move == WORK && item == 1 -> (worked[2])
#else
	:: move >= SOURCE -> (sunk >= item)
#endif
	fi
}

/* Thread 0 is the caller, which afterwards takes invitations as a helper does. */
active [HELPERS + 1] proctype thread()
{
	byte move = (_pid == 0 -> ARRIVE : LEAVE);
	byte item;
	bool invite;

	do
	:: move != LEAVE ->
		atomic {
			end_move();
			choose_move();
			begin_move();
			assert(!NEEDS_HELP);
			assert(nr_busy + watched + invited <= SLOTS)
		};
		if
		:: atomic { invite && free_slots > 0 ->
			assert(!in_deque); free_slots--; in_deque = true; invite = false }
		:: !invite
		fi;
		if
		:: move == LEAVE -> free_slots++
		:: else -> callback()
		fi
	:: atomic { move == LEAVE && in_deque -> in_deque = false; move = ARRIVE }
#ifndef MEET
	:: move == LEAVE && _pid > 0 -> break
#endif
	:: move == LEAVE && ended && sunk == ITEMS && !in_deque -> break
	od
}

active proctype referee()
{
	timeout -> assert(ended && sunk == ITEMS && free_slots == SLOTS)
}
