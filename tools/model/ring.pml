/* SPDX-License-Identifier: GPL-2.0 */
/*
 * fjq/sched/fork/ring.c, under sequential consistency: an owner that makes PUSHES
 * pushes among any number of takes, and two thieves.  It checks that
 *
 *  - only a queued task is taken, so none runs twice;
 *  - a removal or a pop that fails has left nothing behind, so none is lost;
 *  - tasks are stolen oldest first, but for those that the owner is hiding or has moved.
 *
 * Indices are bytes that start just short of wrapping.  A finished task is pushed
 * again, so stale slots can name live tasks.  A thief's veto is left out.
 * A removal searches for its task, where the C code has task->index.  It may always fill
 * the gap with the newest task, as the C code does when many would have to slide.
 * With FORCED any task may spill although there is room, as those do that a thief
 * publishes for the owner.  deque.pml shows that the owner keeps out meanwhile.
 *
 * pass: -DCAPACITY=4 -DPUSHES=5
 * pass: -DCAPACITY=2 -DPUSHES=5
 * pass: -DCAPACITY=2 -DPUSHES=4 -DFORCED
 * pass: -DCAPACITY=0 -DPUSHES=4
 * fail: -DCAPACITY=4 -DPUSHES=5 -DBUG_LOOK_BEFORE_LOWERING
 * fail: -DCAPACITY=4 -DPUSHES=5 -DBUG_RAISE_BEFORE_SLIDING
 * fail: -DCAPACITY=4 -DPUSHES=5 -DBUG_GAP_LEFT_OPEN
 * fail: -DCAPACITY=2 -DPUSHES=5 -DBUG_NO_RACE_FOR_OLDEST
 * fail: -DCAPACITY=2 -DPUSHES=5 -DBUG_OVERFILL
 * fail: -DCAPACITY=2 -DPUSHES=5 -DBUG_PUSH_PAST_SPILL
 */

#define FIRST		254
#define MASK		(CAPACITY > 0 -> CAPACITY - 1 : 0)
#define SLOT(i)		ring[(i) & MASK]
#define PLUS(i, n)	(((i) + (n)) & 255)
#define BIT(t)		(1 << (t))
#define BEFORE(a, b)	((((a) - (b)) & 128) != 0)

#ifdef BUG_OVERFILL
#define ROOM		(CAPACITY + 1)
#else
#define ROOM		CAPACITY
#endif

/* Tasks are numbered from 1. */
byte top = FIRST, base = FIRST;
byte ring[4];
byte spill;			/* the list, as a set: @older gives its order */
bool locked;
byte marked;			/* the tasks with FJQ_TASK_SPILLED */

/* Sets of tasks that only the checks need. */
byte queued, hiding;
byte older[PUSHES + 1];		/* queued, and pushed before this one */

hidden byte k;

inline take(t)
{
	d_step {
		assert(queued & BIT(t));
		queued = queued & ~BIT(t);
		for (k : 1 .. PUSHES) {
			older[k] = older[k] & ~BIT(t)
		};
		older[t] = 0
	}
}

inline take_own(t)
{
	take(t);
	marked = marked & ~BIT(t)
}

inline find(t, condition)
{
	t = 1;
	do
	:: condition -> break
	:: else -> t++
	od
}

#define OLDEST_SPILLED(t)	((spill & BIT(t)) && !(spill & older[t]))
#define NEWEST_SPILLED(t)	((spill & ~older[t]) == BIT(t))

inline enqueue()
{
	older[task] = queued;
	queued = queued | BIT(task)
}

#ifdef BUG_PUSH_PAST_SPILL
#define FITS		(((top - seen) & 255) < ROOM)
#else
#define FITS		(((top - seen) & 255) < ROOM && !spill)
#endif

#ifdef FORCED
#define MAY_SPILL	true
#else
#define MAY_SPILL	(!FITS)
#endif

inline push()
{
	seen = base;
	if
	:: atomic { FITS -> SLOT(top) = task; seen = 0 };
		atomic { top = PLUS(top, 1); enqueue() }
	:: atomic { MAY_SPILL -> seen = 0 };
		atomic {
			!locked;
			marked = marked | BIT(task);
			spill = spill | BIT(task);
			enqueue()
		}
	fi
}

#if defined(BUG_LOOK_BEFORE_LOWERING)
#define OUT_OF_REACH	BEFORE(seen, index)
#elif defined(BUG_NO_RACE_FOR_OLDEST)
#define OUT_OF_REACH	(!BEFORE(index, base))
#else
#define OUT_OF_REACH	BEFORE(base, index)
#endif

#define NEWEST		SLOT(old_top + 255)

/* The newest task becomes older than the others that are hidden in the slots. */
inline move_newest()
{
#ifndef BUG_GAP_LEFT_OPEN
	SLOT(index) = NEWEST;
#endif
	for (k : 1 .. PUSHES) {
		older[k] = older[k] | (older[NEWEST] & hiding & BIT(k) -> BIT(NEWEST) : 0)
	};
	older[NEWEST] = older[NEWEST] & ~hiding;
	index = PLUS(old_top, 255)
}

/* fjq_ring_fence_off(), and then the slide or fjq_ring_settle(). */
inline take_index()
{
#ifdef BUG_LOOK_BEFORE_LOWERING
	seen = base;
#endif
	atomic {
		old_top = top;
		top = index;
		hiding = (queued & BIT(task) -> queued & ~older[task] : queued)
	};
	if
	:: atomic { OUT_OF_REACH -> take_own(task); won = true };
#ifdef BUG_RAISE_BEFORE_SLIDING
		top = PLUS(old_top, 255);
#endif
		do
		:: atomic {
			PLUS(index, 1) != old_top;
			SLOT(index) = SLOT(index + 1);
			index = PLUS(index, 1)
		   }
		:: d_step { ((old_top - index) & 255) > 2 -> move_newest() }
		:: atomic { PLUS(index, 1) == old_top -> top = index; hiding = 0 };
			break
		od
	:: !OUT_OF_REACH ->
		atomic {
			if
			:: base == index -> base = PLUS(index, 1); take_own(task); won = true
			:: else
			fi
		};
		atomic { top = old_top; hiding = 0 }
	fi
}

inline take_top()
{
	index = PLUS(top, 255);
	take_index()
}

inline take_spilled(condition)
{
	atomic {
		!locked;
		if
		:: condition -> spill = spill & ~BIT(task); take_own(task); won = true
		:: else
		fi
	}
}

inline unpush()
{
	if
	:: marked & BIT(task) -> take_spilled(NEWEST_SPILLED(task))
	:: !(marked & BIT(task)) ->
		if
		:: BEFORE(base, top) && SLOT(top + 255) == task ->
			if
			:: !spill -> take_top()
			:: else
			fi
		:: else
		fi
	fi
}

inline remove()
{
	seen = base;
	if
	:: atomic { marked & BIT(task) -> seen = 0 };
		take_spilled(spill & BIT(task))
	:: atomic {
		!(marked & BIT(task));
		index = seen;
		if
		:: seen != top && SLOT(seen) != task ->
			index = PLUS(top, 255);
			do
			:: SLOT(index) != task && index != seen -> index = PLUS(index, 255)
			:: else -> break
			od
		:: else
		fi;
		seen = 0
	   };
		if
		:: index != top && SLOT(index) == task -> take_index()
		:: else
		fi
	fi;
	assert(!(queued & BIT(task)))
}

inline pop()
{
	if
	:: spill ->
		atomic {
			!locked;
			if
			:: spill ->
				find(task, NEWEST_SPILLED(task));
				spill = spill & ~BIT(task);
				take_own(task);
				won = true
			:: else
			fi
		}
	:: !spill
	fi;
	if
	:: atomic { !won && BEFORE(base, top) -> task = SLOT(top + 255) };
		take_top()
	:: won || !BEFORE(base, top)
	fi;
	assert(won || !queued)
}

active proctype owner()
{
	byte pushes, task, seen, index, old_top;
	bool won;

	do
	:: if
	   :: atomic {
		pushes < PUSHES;
		pushes++;
		find(task, !((queued | marked) & BIT(task)))
	      };
		push()
	   :: pop()
	   :: atomic {
		/* Any task, even one that was stolen long ago. */
		task = 1;
		do
		:: task < pushes -> task++
		:: break
		od
	      };
		if
		:: unpush()
		:: remove()
		fi
	   fi;
	   atomic { task = 0; seen = 0; index = 0; old_top = 0; won = false }
	od
}

/* fjq_ring_steal().  Its first look is a hint, so here it may say anything. */
active [2] proctype thief()
{
	byte seen, task;

	do
	:: seen = base;
		if
		:: atomic { !BEFORE(seen, top) -> seen = 0 }
		:: BEFORE(seen, top) ->
			task = SLOT(seen);
			atomic {
				if
				:: base == seen ->
					base = PLUS(seen, 1);
					assert(!older[task]);
					take(task)
				:: else
				fi;
				seen = 0;
				task = 0
			}
		fi
	:: atomic { spill && !locked -> locked = true; seen = base };
		if
		:: atomic { BEFORE(seen, top) -> seen = 0; locked = false }
		:: atomic {
			!BEFORE(seen, top);
			seen = 0;
			find(task, OLDEST_SPILLED(task));
			assert(!(older[task] & ~hiding))
		   };
			atomic {
				spill = spill & ~BIT(task);
				take(task);
				locked = false
			};
			/* fjq_task_claim(), and the task's end. */
			atomic { marked = marked & ~BIT(task); task = 0 }
		fi
	od
}
