// SPDX-License-Identifier: GPL-2.0
//! Rayon on the kernel benchmarks' recursions, forking at the same places.
//! `rayon::join()` runs its first closure here, and offers its second to thieves.
//! Usage: forks ROUNDS

use std::time::Instant;

fn fib(n: u64) -> u64 {
    if n < 2 {
        return n;
    }
    let (b, a) = rayon::join(|| fib(n - 2), || fib(n - 1));
    a + b
}

/// The arguments are the fields of `struct board` in nqueens_board.h.
fn queens(vacant: u32, left: u32, right: u32, choices: u32) -> u64 {
    if choices == 0 {
        return u64::from(vacant == 0);
    }
    let queen = choices & choices.wrapping_neg();
    let (v, l, r) = (vacant ^ queen, (left | queen) << 1, (right | queen) >> 1);
    let next = || queens(v, l, r, v & !(l | r));
    if choices == queen {
        return next();
    }
    let (a, b) = rayon::join(next, || queens(vacant, left, right, choices ^ queen));
    a + b
}

type Digest = [u32; 5];

#[inline(always)]
fn sha1_step([a, b, c, d, e]: Digest, w: &mut [u32; 16], i: usize) -> Digest {
    let (mix, constant) = match i / 20 {
        0 => (d ^ (b & (c ^ d)), 0x5a827999),
        1 => (b ^ c ^ d, 0x6ed9eba1),
        2 => ((b & c) | (d & (b | c)), 0x8f1bbcdc),
        _ => (b ^ c ^ d, 0xca62c1d6),
    };
    if i >= 16 {
        w[i % 16] =
            (w[(i + 13) % 16] ^ w[(i + 8) % 16] ^ w[(i + 2) % 16] ^ w[i % 16]).rotate_left(1);
    }
    let sum = mix
        .wrapping_add(constant)
        .wrapping_add(e)
        .wrapping_add(w[i % 16])
        .wrapping_add(a.rotate_left(5));
    [sum, a, b.rotate_left(30), c, d]
}

/// The digest of one padded block.  It is unrolled, as uts_tree.h's is, to cost the same.
#[inline(never)]
fn sha1(mut w: [u32; 16]) -> Digest {
    const START: Digest = [0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476, 0xc3d2e1f0];
    let mut state = START;

    macro_rules! five_steps_from {
        ($($first:literal)*) => {$(
            state = sha1_step(state, &mut w, $first);
            state = sha1_step(state, &mut w, $first + 1);
            state = sha1_step(state, &mut w, $first + 2);
            state = sha1_step(state, &mut w, $first + 3);
            state = sha1_step(state, &mut w, $first + 4);
        )*};
    }
    five_steps_from!(0 5 10 15 20 25 30 35 40 45 50 55 60 65 70 75);
    std::array::from_fn(|i| START[i].wrapping_add(state[i]))
}

#[inline(always)]
fn hash(words: &[u32], last: u32) -> Digest {
    let mut w = [0; 16];
    w[..words.len()].copy_from_slice(words);
    w[words.len()] = last;
    w[words.len() + 1] = 0x80000000;
    w[15] = (words.len() as u32 + 1) * 32;
    sha1(w)
}

/// As `struct uts_node` in uts_tree.h.
struct Node {
    state: Digest,
    depth: u16,
    tree: u16,
}

impl Node {
    fn children(&self) -> u32 {
        let r = self.state[4] & 0x7fffffff;
        if self.tree == 3 {
            return match self.depth {
                0 => 2000,
                _ if r < 268167021 => 8,
                _ => 0,
            };
        }
        let mut left = u64::from(0x80000000 - r) << 31;
        let mut count = 0;
        left += left / 4;
        while self.depth < 10 && left <= 1 << 62 {
            left += left / 4;
            count += 1;
        }
        count
    }
}

/// The nodes in the subtrees of the first `count` children of `parent`.
fn subtrees(parent: &Node, count: u32) -> u64 {
    let last = || {
        let node = Node {
            state: hash(&parent.state, count - 1),
            depth: parent.depth + 1,
            tree: parent.tree,
        };
        1 + subtrees(&node, node.children())
    };
    match count {
        0 => 0,
        1 => last(),
        _ => {
            let (a, b) = rayon::join(last, || subtrees(parent, count - 1));
            a + b
        }
    }
}

fn uts(tree: u16, seed: u32) -> u64 {
    let root = Node {
        state: hash(&[0; 4], seed),
        depth: 0,
        tree,
    };
    1 + subtrees(&root, root.children())
}

fn measure(name: &str, want: u64, work: fn() -> u64) {
    for threads in 1..=2 {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .stack_size(256 << 20)
            .build()
            .expect("cannot make a pool");
        let start = Instant::now();
        let result = pool.install(work);
        let ns = start.elapsed().as_nanos();
        assert_eq!(result, want, "{name} by rayon-{threads} is wrong");
        println!("{name},rayon-{threads},ns,{ns}");
    }
}

fn main() {
    let rounds: u32 = std::env::args()
        .nth(1)
        .and_then(|arg| arg.parse().ok())
        .expect("usage: forks ROUNDS");
    for _ in 0..rounds {
        measure("fib", 9227465, || fib(35));
        measure("queens", 73712, || queens(8191, 0, 0, 8191));
        measure("t1", 4130071, || uts(1, 19));
        measure("t3", 4112897, || uts(3, 42));
    }
}
