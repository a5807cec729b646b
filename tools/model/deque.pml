/* SPDX-License-Identifier: GPL-2.0 */
/*
 * fjq/sched/fork/deque.c and <linux/fjq/inline.h>: an owner that makes FORKS forks,
 * polls, and joins in any order, while two thieves force its private list at any
 * time.  It has TASKS tasks, and forks a joined one again.  The model checks that
 *
 *  - only a queued task is published or taken, so none runs twice;
 *  - a join that does not get its task back finds it stolen, so none is lost;
 *  - a task is published at most once, so joining oldest first takes linear time;
 *  - no task is out of every thief's reach while the owner is in a leaf.
 *
 * The owner's stores to newest wait in a store buffer, which drains in order and at
 * any time.  An interrupt, a context switch, a lock and an atomic operation each
 * wait until it is empty.  All else is sequentially consistent.  With MOVES, the owner
 * may sleep or change CPUs between any two steps.
 *
 * The ring and its spill list are one set here, since ring.pml checks them.  Whatever
 * is done under the ring's lock is one step, and a stolen task ends at once.
 *
 * pass: -DTASKS=3 -DFORKS=3
 * pass: -DTASKS=2 -DFORKS=3
 * pass: -DTASKS=2 -DFORKS=2 -DMOVES
 * fail: -DTASKS=1 -DFORKS=1 -DBUG_NO_IPI
 * fail: -DTASKS=1 -DFORKS=1 -DMOVES -DBUG_FIND_OWNER_BEFORE_ASKING
 * fail: -DTASKS=1 -DFORKS=1 -DBUG_ANY_FORCER_WILL_DO
 * fail: -DTASKS=1 -DFORKS=1 -DBUG_LOWER_FLOOR_ON_FORCER
 * fail: -DTASKS=1 -DFORKS=1 -DBUG_READ_FLOOR_FIRST
 * fail: -DTASKS=1 -DFORKS=1 -DBUG_READ_FORCER_FIRST
 * fail: -DTASKS=1 -DFORKS=1 -DBUG_NO_PUTTING_BACK
 * fail: -DTASKS=3 -DFORKS=3 -DBUG_DOORBELL_LEFT_CLEAR
 */

#define BIT(t)		(1 << (t))

/* What the owner is doing. */
#define LEAF		0
#define FORK		1
#define BYPASS		2	/* a lazy fork, or a completer's: straight into the ring */
#define JOIN		3
#define POLL		4

/* Tasks and thieves are numbered from 1, and 0 is NULL. */
byte newest;			/* as thieves see it */
byte older[TASKS + 1];
bool floor_raised, doorbell;
byte forcer, forced;
byte ring;			/* a set of tasks */
bit owner_cpu;

byte own_newest;		/* as the owner sees it */
byte buffer[3], buffered;	/* its stores to newest, oldest first */

#define HAS_ROOM	(buffered < 3)
#define DRAINED		(buffered == 0)

/* Only the checks need these. */
byte queued;			/* the set that is forked, and not taken */
byte doing = LEAF;

/* Thieves take a list whose @forced is set to be empty: see fjq_deque_has_private(). */
#define NONE_HIDDEN	(doing != LEAF || forced == 0 || forced == own_newest)

inline take(taken)
{
	assert((queued & BIT(taken)) != 0);
	queued = queued & ~BIT(taken)
}

/* Publish the tasks from @walker down to @last, but not that one. */
inline walk(last)
{
	do
	:: walker != last ->
		assert(walker != 0);
		assert((queued & BIT(walker)) != 0 && (ring & BIT(walker)) == 0);
		ring = ring | BIT(walker);
		walker = older[walker]
	:: else -> break
	od;
	walker = 0
}

/* Part of a step that begins with HAS_ROOM. */
inline store_newest(value)
{
	own_newest = value;
	buffer[buffered] = own_newest;
	buffered++
}

active proctype machine()
{
end:	do
	:: atomic {
		!DRAINED;
		newest = buffer[0];
		buffer[0] = buffer[1];
		buffer[1] = buffer[2];
		buffer[2] = 0;
		buffered--
	   }
#ifdef MOVES
	:: atomic { DRAINED -> owner_cpu = 1 - owner_cpu }
#endif
	od
}

/* fjq_deque_publish() */
inline publish()
{
	if
	:: own_newest != 0 || forcer != 0 ->
#ifdef BUG_READ_FORCER_FIRST
		seen = (forcer != 0);
		atomic { HAS_ROOM -> walker = own_newest; store_newest(0) };
#else
		atomic { HAS_ROOM -> walker = own_newest; store_newest(0) };
		seen = (forcer != 0);
#endif
		if
		:: atomic { seen && DRAINED -> seen = false; upto = forced; forced = 0; forcer = 0 }
		:: !seen
		fi;
		atomic { walk(upto); upto = 0 }
	:: else
	fi
}

/* fjq_doorbell_answer().  The doorbell may be set again, or stay set on an isolated CPU. */
inline doorbell_answer()
{
	atomic { DRAINED -> doorbell = false };
	if
	:: doorbell = true
#ifdef BUG_DOORBELL_LEFT_CLEAR
	:: skip
#else
	:: forcer == 0
#endif
	fi
}

#ifdef BUG_LOWER_FLOOR_ON_FORCER
#define MUST_STAY_UP	false
#else
#define MUST_STAY_UP	(forcer != 0)
#endif

active proctype owner()
{
	byte forks, unjoined, task, walker, upto;
	bool seen;

leaf:	if
	:: atomic {
		forks < FORKS && unjoined != BIT(TASKS + 1) - 2;
		forks++;
		task = 1;
		do
		:: (unjoined & BIT(task)) != 0 -> task++
		:: else -> break
		od;
		unjoined = unjoined | BIT(task);
		if
		:: doing = FORK
		:: doing = BYPASS
		fi
	   }
	:: atomic {
		unjoined != 0;
		if
		:: (unjoined & BIT(1)) != 0 -> task = 1
		:: (unjoined & BIT(2)) != 0 -> task = 2
		:: (unjoined & BIT(3)) != 0 -> task = 3
		fi;
		unjoined = unjoined & ~BIT(task);
		doing = JOIN
	   }
	:: doing = POLL
	fi;

	/* The inline paths. */
	if
	:: atomic {
		doing == FORK && HAS_ROOM;
		queued = queued | BIT(task);
		older[task] = own_newest;
		store_newest(task);
		task = 0
	   };
		if
		:: !doorbell -> goto back
		:: else
		fi
	:: doing == JOIN && own_newest == task ->
#ifdef BUG_READ_FLOOR_FIRST
		seen = floor_raised;
		atomic { HAS_ROOM -> store_newest(older[task]) };
#else
		atomic { HAS_ROOM -> store_newest(older[task]) };
		seen = floor_raised;
#endif
		if
		:: atomic { !seen -> take(task) };
			goto back
		:: seen = false		/* the floor is raised, or the stack is short */
		fi;
#ifdef BUG_NO_PUTTING_BACK
		skip
#else
		atomic { HAS_ROOM -> store_newest(task) }
#endif
	:: doing == JOIN && own_newest != task
	:: doing == BYPASS || doing == POLL
	fi;

	/* The slow paths. */
	publish();
	if
	:: doing == FORK -> doorbell_answer()
	:: atomic { doing == BYPASS -> queued = queued | BIT(task); ring = ring | BIT(task) }
	:: atomic {
		doing == JOIN;
		if
		:: (ring & BIT(task)) != 0 -> ring = ring & ~BIT(task); take(task)
		:: else -> assert((queued & BIT(task)) == 0)
		fi
	   }
	:: atomic { doing == POLL && DRAINED -> floor_raised = MUST_STAY_UP }
	fi;

back:	atomic { older[task] = 0; task = 0; doing = LEAF; assert(NONE_HIDDEN) };
	goto leaf
}

/* fjq_ring_steal(), by any thread. */
active proctype stealer()
{
end:	do
	:: atomic { (ring & BIT(1)) != 0 -> ring = ring & ~BIT(1); take(1) }
	:: atomic { (ring & BIT(2)) != 0 -> ring = ring & ~BIT(2); take(2) }
	:: atomic { (ring & BIT(3)) != 0 -> ring = ring & ~BIT(3); take(3) }
	od
}

#define NOWHERE		2

/* fjq_owner_cpu().  An owner that is off its CPU has passed through a context switch. */
inline find_owner()
{
	if
	:: cpu = owner_cpu
	:: atomic { DRAINED -> cpu = NOWHERE }
	fi
}

#ifdef BUG_ANY_FORCER_WILL_DO
#define STILL_FORCER	(forcer != 0 && forced == 0)
#else
#define STILL_FORCER	(forcer == self)
#endif

/* fjq_deque_force().  What leads a thief there is a hint, so here it may always try. */
proctype thief(byte self)
{
	byte cpu, walker;

end:	do
	::
#ifdef BUG_FIND_OWNER_BEFORE_ASKING
		find_owner();
#endif
		/* Step A. */
		atomic { forcer == 0 -> forcer = self; floor_raised = true };
		doorbell = true;
#if defined(MOVES) && !defined(BUG_FIND_OWNER_BEFORE_ASKING)
		find_owner();
#endif
		/* Step B.  The interrupt is no use on a CPU that the owner has left. */
#ifdef BUG_NO_IPI
		cpu = 0;
#else
		atomic { cpu != owner_cpu || DRAINED -> cpu = 0 };
#endif
		/* Step C. */
		atomic {
			if
			:: STILL_FORCER && newest == 0 -> forcer = 0
			:: STILL_FORCER && newest != 0 ->
				walker = newest;
				walk(0);
				forced = newest;
				assert(NONE_HIDDEN)
			:: else
			fi
		}
	od
}

init
{
	atomic { run thief(1); run thief(2) }
}
