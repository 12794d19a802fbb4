#pragma once

#include "cpu/kernels.hpp"
#include "cpu/kernels/lanes.hpp"
#include "fft/butterfly.hpp"

// Transforms `lanes` lines at once, one in each lane. fft/plan.hpp describes the rounds.

namespace sonotile::cpu::SONOTILE_ISA {

/// Strided lines. Transforming them with their parts swapped is the inverse transform.
class Lines {
 public:
  explicit Lines(Bins* first, Index stride = 1)
      : re_(&first->re), im_(&first->im), stride_(2 * stride) {}

  [[nodiscard]] SONOTILE_INLINE Bins get(Index i) const {
    return {re_[i * stride_], im_[i * stride_]};
  }
  SONOTILE_INLINE void set(Index i, const Bins& bins) const {
    re_[i * stride_] = bins.re;
    im_[i * stride_] = bins.im;
  }
  [[nodiscard]] Lines swapped() const {
    Lines lines = *this;
    lines.re_ = im_;
    lines.im_ = re_;
    return lines;
  }

 private:
  Floats* re_;
  Floats* im_;
  Index stride_;
};

struct Round {
  Lines in;
  Lines out;
  Index span;
  /// The product of the earlier radices.
  Index done;
  const Bin* twiddles;
};

template <int Radix, bool Twiddled>
void unrolled_round(const Round& given) {
  const Round round = given;
  const Index stride = round.span / Radix;
  const Index done = Twiddled ? round.done : 1;
  for (Index base = 0; base < stride; base += done) {
    for (Index b = 0; b < done; ++b) {
      Bins v[Radix];
      SONOTILE_UNROLL
      for (int j = 0; j < Radix; ++j) {
        v[j] = round.in.get(base + b + j * stride);
        if (Twiddled && j > 0) v[j] = v[j] * round.twiddles[j * done + b];
      }
      fft::butterfly(v);
      SONOTILE_UNROLL
      for (int k = 0; k < Radix; ++k) round.out.set(base * Radix + b + k * done, v[k]);
    }
  }
}

/// fft::odd_prime_butterfly for a radix that is known only at run time.
inline void looped_round(const Round& round, int radix, const Bin* roots) {
  const Index stride = round.span / radix;
  const int half = radix / 2;
  Bins sums[largest_looped_radix / 2 + 1];
  Bins differences[largest_looped_radix / 2 + 1];
  for (Index b = 0; b < stride; ++b) {
    const Index low = b % round.done;
    const auto input = [&](int j) {
      return round.in.get(b + j * stride) * round.twiddles[j * round.done + low];
    };
    const Bins first = round.in.get(b);
    Bins total = first;
    for (int j = 1; j <= half; ++j) {
      sums[j] = input(j) + input(radix - j);
      differences[j] = input(j) - input(radix - j);
      total = total + sums[j];
    }
    const Index place = (b - low) * radix + low;
    round.out.set(place, total);
    for (int k = 1; k <= half; ++k) {
      Bins even = first;
      Bins odd{};
      for (int j = 1, power = k; j <= half; ++j, power += k) {
        if (power >= radix) power -= radix;
        even = even + scaled(sums[j], roots[power].re);
        odd = odd + scaled(differences[j], roots[power].im);
      }
      round.out.set(place + k * round.done, even + times_i(odd));
      round.out.set(place + (radix - k) * round.done, even - times_i(odd));
    }
  }
}

template <int... Less>
void unrolled_round(const Round& round, int radix,
                    std::integer_sequence<int, Less...> /*radices*/) {
  using Function = void (*)(const Round&);
  static constexpr Function first[] = {unrolled_round<Less + 1, false>...};
  static constexpr Function later[] = {unrolled_round<Less + 1, true>...};
  (round.done == 1 ? first : later)[radix - 1](round);
}

class LineTransform {
 public:
  /// The Bins of scratch that a plan takes.
  static Index scratch_bins(const LinePlan& plan) { return 3 * Index{plan.span}; }

  LineTransform(const LinePlan& plan, Bins* scratch) : plan_(plan), scratch_(scratch) {}

  /// `in` may be `out`, and is left as it is otherwise.
  void forward(Lines in, Lines out) const {
    if (plan_.span == plan_.length) {
      rounds(in, out);
    } else {
      convolve(in, out);
    }
  }

  /// Not normalised.
  void inverse(Lines in, Lines out) const { forward(in.swapped(), out.swapped()); }

 private:
  void rounds(Lines in, Lines out) const {
    Round round{in, out, plan_.span, 1, plan_.tables};
    for (int r = 0; r < plan_.rounds; ++r) {
      round.out = r + 1 == plan_.rounds ? out : Lines(scratch_ + Index{r % 2} * plan_.span);
      const int radix = plan_.radices[r];
      if (radix <= largest_unrolled_radix) {
        unrolled_round(round, radix, std::make_integer_sequence<int, largest_unrolled_radix>());
      } else {
        looped_round(round, radix, plan_.roots[r]);
      }
      round.in = round.out;
      round.done *= radix;
    }
  }

  void convolve(Lines in, Lines out) const {
    const Bin* kernel = plan_.tables + plan_.span;
    const Bin* chirp = kernel + plan_.span;
    Bins* padded = scratch_ + 2 * Index{plan_.span};
    const Lines lines(padded);
    for (int i = 0; i < plan_.length; ++i) padded[i] = in.get(i) * chirp[i];
    for (int i = plan_.length; i < plan_.span; ++i) padded[i] = Bins{};
    rounds(lines, lines);
    for (int i = 0; i < plan_.span; ++i) padded[i] = padded[i] * kernel[i];
    rounds(lines.swapped(), lines.swapped());
    for (int i = 0; i < plan_.length; ++i) out.set(i, padded[i] * chirp[i]);
  }

  const LinePlan& plan_;
  Bins* scratch_;
};

}  // namespace sonotile::cpu::SONOTILE_ISA
