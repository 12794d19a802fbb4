#pragma once

#include "base/fft/butterfly.hpp"
#include "gpu/kernels/device.cuh"

// A few threads transform one line. Each round happens in their registers, and between rounds
// they exchange the line through shared memory. base/fft/plan.hpp describes the rounds and tables.

// In a loop, a value that only some threads set seems to the compiler to come from the previous
// turn, and occupies a register all the way round. Elsewhere, clearing it only costs time.
#ifdef SONOTILE_KERNEL_LOOPS
#define SONOTILE_FRESH = {}
#else
#define SONOTILE_FRESH
#endif

namespace sonotile::core::gpu {

/// One of a thread's values. After unrolling, all but `index` are constants.
struct Slot {
  int group;
  int member;
  /// Along the line, and the bounds of that over all threads.
  int index;
  int least;
  int most;

  /// Decided by the compiler wherever all threads agree.
  [[nodiscard]] SONOTILE_INLINE bool below(int bound) const {
    return most < bound || (least < bound && index < bound);
  }
};

/// How a round deals a line to its threads: thread t has the butterflies t, t + Threads, ...
/// Only the first Length of the Span values exist.
template <int Length, int Span, int Radix, int Threads>
struct Dealing {
  static constexpr int radix = Radix;
  static constexpr int butterflies = Span / Radix;
  static constexpr int groups = ceil_div(butterflies, Threads);
  /// What would not fit in registers anyway stays a loop, which compiles far sooner.
  static constexpr int unrolled_groups = groups * Radix <= 40 ? groups : 1;

  /// Calls f(group, butterfly).
  template <typename F>
  static SONOTILE_INLINE void each_butterfly(int thread, const F& f) {
#pragma unroll unrolled_groups
    for (int group = 0; group < groups; ++group) {
      const int butterfly = thread + group * Threads;
      if ((group + 1) * Threads <= butterflies || butterfly < butterflies) f(group, butterfly);
    }
  }

  /// Calls f(slot).
  template <typename F>
  static SONOTILE_INLINE void each(int thread, const F& f) {
    each_butterfly(thread, [&](int group, int butterfly) {
      const int end = (group + 1) * Threads < butterflies ? (group + 1) * Threads : butterflies;
#pragma unroll
      for (int member = 0; member < Radix; ++member) {
        const int offset = member * butterflies;
        const Slot slot{group, member, offset + butterfly, offset + group * Threads,
                        offset + end - 1};
        if (Length == Span || slot.below(Length)) f(slot);
      }
    });
  }
};

template <typename Deal, typename T = Bin>
struct Registers {
  T values[Deal::groups][Deal::radix] SONOTILE_FRESH;

  SONOTILE_INLINE T& operator[](const Slot& slot) { return values[slot.group][slot.member]; }
};

/// A thread's part in a line. The line's place in the exchange has a value every Stride.
template <int Stride, bool WithinWarp = false>
struct Member {
  int thread;
  Bin* exchange;
  const Bin* tables;

  SONOTILE_INLINE Bin& operator[](int place) const { return exchange[place * Stride]; }

  /// A barrier for at least the line's threads.
  static SONOTILE_INLINE void meet() {
    if constexpr (WithinWarp) {
      __syncwarp();
    } else {
      __syncthreads();
    }
  }
};

template <int Length, int Threads, int... Radices>
class LineTransform {
 public:
  static constexpr int length = Length;
  static constexpr int threads = Threads;

 private:
  static constexpr int span = (Radices * ...);
  static constexpr int last = sizeof...(Radices) - 1;
  static constexpr bool convolves = span != Length;

  static constexpr int radix(int round) {
    constexpr int radices[] = {Radices...};
    return radices[round];
  }
  static constexpr int done(int round) {
    return round == 0 ? 1 : done(round - 1) * radix(round - 1);
  }

  template <int Round>
  using Deal = Dealing<span, span, radix(Round), Threads>;
  template <int Round>
  using Values = Bin[Deal<Round>::groups][radix(Round)];

 public:
  using Space = Dealing<Length, span, radix(0), Threads>;
  using Spectrum = Dealing<Length, span, radix(convolves ? 0 : last), Threads>;

  /// Both spoil their input.
  template <typename M>
  static SONOTILE_INLINE void forward(const M& member, Registers<Space>& in,
                                      Registers<Spectrum>& out) {
    if constexpr (convolves) {
      convolve(member, in, out);
    } else {
      ascend<0>(member, in.values, out.values);
    }
  }

  /// Not normalised.
  template <typename M>
  static SONOTILE_INLINE void inverse(const M& member, Registers<Spectrum>& in,
                                      Registers<Space>& out) {
    Spectrum::each(member.thread, [&](const Slot& slot) { in[slot] = swapped(in[slot]); });
    if constexpr (convolves) {
      convolve(member, in, out);
    } else {
      descend<last>(member, in.values, out.values);
    }
    Space::each(member.thread, [&](const Slot& slot) { out[slot] = swapped(out[slot]); });
  }

 private:
  template <int Round, typename M>
  static SONOTILE_INLINE void twiddle(const M& member, Bin (&v)[radix(Round)], int butterfly) {
    if constexpr (Round > 0) {
      constexpr int step = done(Round);
      const Bin* twiddles = afresh(member.tables + static_cast<unsigned>(butterfly) % step);
#pragma unroll
      for (int j = 1; j < radix(Round); ++j) v[j] = v[j] * constant(twiddles + j * step);
    }
  }

  // The exchange after round `Round`. With an even radix, a gap after each run of results keeps
  // the threads in different banks.

  /// Calls f(value, place) for the round's results.
  template <int Round, typename F>
  static SONOTILE_INLINE void each_result(int thread, Values<Round>& v, const F& f) {
    constexpr int step = done(Round);
    constexpr int run = step * (radix(Round) | 1);
    Deal<Round>::each_butterfly(thread, [&](int group, unsigned butterfly) {
      const int first = butterfly / step * run + butterfly % step;
#pragma unroll
      for (int k = 0; k < radix(Round); ++k) f(v[group][k], first + k * step);
    });
  }

  /// Calls f(value, place) for the next round's operands.
  template <int Round, typename F>
  static SONOTILE_INLINE void each_operand(int thread, Values<Round + 1>& v, const F& f) {
    constexpr int run = done(Round + 1);
    constexpr int gap = radix(Round) % 2 == 0 ? done(Round) : 0;
    constexpr int step = Deal<Round + 1>::butterflies / run * (run + gap);
    Deal<Round + 1>::each_butterfly(thread, [&](int group, unsigned butterfly) {
      const int first = butterfly + butterfly / run * gap;
#pragma unroll
      for (int j = 0; j < radix(Round + 1); ++j) f(v[group][j], first + j * step);
    });
  }

  template <int Round>
  static SONOTILE_INLINE void copy(int thread, Values<Round>& from, Values<Round>& to) {
    Deal<Round>::each(thread, [&](const Slot& slot) {
      to[slot.group][slot.member] = from[slot.group][slot.member];
    });
  }

  template <int Round, typename M>
  static SONOTILE_INLINE void ascend(const M& member, Values<Round>& v, Values<last>& out) {
    Deal<Round>::each_butterfly(member.thread, [&](int group, int butterfly) {
      twiddle<Round>(member, v[group], butterfly);
      fft::butterfly(v[group]);
    });
    if constexpr (Round == last) {
      copy<last>(member.thread, v, out);
    } else {
      Values<Round + 1> next SONOTILE_FRESH;
      member.meet();
      each_result<Round>(member.thread, v, [&](Bin& value, int place) { member[place] = value; });
      member.meet();
      each_operand<Round>(member.thread, next,
                          [&](Bin& value, int place) { value = member[place]; });
      ascend<Round + 1>(member, next, out);
    }
  }

  /// The transposed network. It computes the same transform, but starts where `ascend` ends.
  template <int Round, typename M>
  static SONOTILE_INLINE void descend(const M& member, Values<Round>& v, Values<0>& out) {
    Deal<Round>::each_butterfly(member.thread, [&](int group, int butterfly) {
      fft::butterfly(v[group]);
      twiddle<Round>(member, v[group], butterfly);
    });
    if constexpr (Round == 0) {
      copy<0>(member.thread, v, out);
    } else {
      Values<Round - 1> next SONOTILE_FRESH;
      member.meet();
      each_operand<Round - 1>(member.thread, v,
                              [&](Bin& value, int place) { member[place] = value; });
      member.meet();
      each_result<Round - 1>(member.thread, next,
                             [&](Bin& value, int place) { value = member[place]; });
      descend<Round - 1>(member, next, out);
    }
  }

  template <typename M>
  static SONOTILE_INLINE void convolve(const M& member, Registers<Space>& in,
                                       Registers<Space>& out) {
    const Bin* kernel = afresh(member.tables + span);
    const Bin* chirp = kernel + span;
    Registers<Deal<0>> padded;
    Registers<Deal<last>> spectrum;
    Deal<0>::each(member.thread, [&](const Slot& slot) { padded[slot] = {0, 0}; });
    Space::each(member.thread,
                [&](const Slot& slot) { padded[slot] = in[slot] * constant(chirp + slot.index); });
    ascend<0>(member, padded.values, spectrum.values);
    Deal<last>::each(member.thread, [&](const Slot& slot) {
      spectrum[slot] = swapped(spectrum[slot] * constant(kernel + slot.index));
    });
    descend<last>(member, spectrum.values, padded.values);
    chirp = afresh(chirp);
    Space::each(member.thread, [&](const Slot& slot) {
      out[slot] = swapped(padded[slot]) * constant(chirp + slot.index);
    });
  }
};

}  // namespace sonotile::core::gpu
