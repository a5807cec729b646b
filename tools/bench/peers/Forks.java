// SPDX-License-Identifier: GPL-2.0

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.RecursiveAction;
import java.util.function.LongSupplier;

/**
 * ForkJoinPool on the kernel benchmarks' recursions, forking at the same places.
 * Usage: java -Xss256m Forks.java ROUNDS
 */
public class Forks {
	/** Its result is a field, so that nothing is boxed. */
	abstract static class Counter extends RecursiveAction {
		long result;

		abstract long count();

		@Override
		protected final void compute() {
			result = count();
		}

		/** As with fjq_unfork(), a task that nobody stole becomes a direct call. */
		final long finish() {
			if (tryUnfork())
				return count();
			join();
			return result;
		}
	}

	static long fib(int n) {
		if (n < 2)
			return n;
		Counter a = new Counter() {
			long count() {
				return fib(n - 1);
			}
		};
		a.fork();
		return fib(n - 2) + a.finish();
	}

	static long queens(int vacant, int left, int right, int choices) {
		if (choices == 0)
			return vacant == 0 ? 1 : 0;
		int queen = choices & -choices;
		int v = vacant ^ queen, l = (left | queen) << 1, r = (right | queen) >>> 1;
		if (choices == queen)
			return queens(v, l, r, v & ~(l | r));
		Counter rest = new Counter() {
			long count() {
				return queens(vacant, left, right, choices ^ queen);
			}
		};
		rest.fork();
		return queens(v, l, r, v & ~(l | r)) + rest.finish();
	}

	/** The digest of one padded block, as in uts_tree.h: with no SHA instructions. */
	static int[] sha1(int[] w) {
		int a = 0x67452301, b = 0xefcdab89, c = 0x98badcfe, d = 0x10325476, e = 0xc3d2e1f0;
		for (int i = 16; i < 80; i++)
			w[i] = Integer.rotateLeft(w[i - 3] ^ w[i - 8] ^ w[i - 14] ^ w[i - 16], 1);
		for (int i = 0; i < 80; i++) {
			int mix = i < 20 ? (d ^ (b & (c ^ d))) + 0x5a827999
				: i < 40 ? (b ^ c ^ d) + 0x6ed9eba1
				: i < 60 ? ((b & c) | (d & (b | c))) + 0x8f1bbcdc : (b ^ c ^ d) + 0xca62c1d6;
			mix += Integer.rotateLeft(a, 5) + e + w[i];
			e = d;
			d = c;
			c = Integer.rotateLeft(b, 30);
			b = a;
			a = mix;
		}
		return new int[] { a + 0x67452301, b + 0xefcdab89, c + 0x98badcfe, d + 0x10325476,
				   e + 0xc3d2e1f0 };
	}

	static int[] hash(int[] words, int last) {
		int[] w = new int[80];
		System.arraycopy(words, 0, w, 0, words.length);
		w[words.length] = last;
		w[words.length + 1] = 0x80000000;
		w[15] = (words.length + 1) * 32;
		return sha1(w);
	}

	static int children(int tree, int[] state, int depth) {
		int r = state[4] & 0x7fffffff, count = 0;
		if (tree == 3)
			return depth == 0 ? 2000 : r < 268167021 ? 8 : 0;
		long left = (0x80000000L - r) << 31;
		for (left += left / 4; depth < 10 && left <= 1L << 62; left += left / 4)
			count++;
		return count;
	}

	/** The nodes in the subtrees of the first children of a parent. */
	static long uts(int tree, int[] parent, int depth, int count) {
		if (count == 0)
			return 0;
		Counter rest = count == 1 ? null : new Counter() {
			long count() {
				return uts(tree, parent, depth, count - 1);
			}
		};
		if (rest != null)
			rest.fork();
		int[] node = hash(parent, count - 1);
		long nodes = 1 + uts(tree, node, depth + 1, children(tree, node, depth + 1));
		return rest == null ? nodes : nodes + rest.finish();
	}

	static long uts(int tree) {
		int[] root = hash(new int[4], tree == 1 ? 19 : 42);
		return 1 + uts(tree, root, 0, children(tree, root, 0));
	}

	static void measure(String name, long want, boolean print, LongSupplier work) throws Exception {
		for (int threads = 1; threads <= 2; threads++) {
			ForkJoinPool pool = new ForkJoinPool(threads);
			// Not the task's own future, which this thread might help with.
			CompletableFuture<Long> result = new CompletableFuture<>();
			long start = System.nanoTime();
			pool.execute(() -> result.complete(work.getAsLong()));
			if (result.get() != want)
				throw new AssertionError(name + " is " + result.get() + ", not " + want);
			if (print)
				System.out.printf("%s,java-%d,ns,%d%n", name, threads, System.nanoTime() - start);
			pool.shutdown();
		}
	}

	public static void main(String[] args) throws Exception {
		// The rounds below zero warm the compiler up.
		for (int round = -2; round < Integer.parseInt(args[0]); round++) {
			measure("fib", 9227465, round >= 0, () -> fib(35));
			measure("queens", 73712, round >= 0, () -> queens(8191, 0, 0, 8191));
			measure("t1", 4130071, round >= 0, () -> uts(1));
			measure("t3", 4112897, round >= 0, () -> uts(3));
		}
	}
}
