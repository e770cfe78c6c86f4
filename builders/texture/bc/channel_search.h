// Finds the ends of a block of one channel: BC4, each half of BC5, and BC3's alpha. Errors are
// exact, for a decoder that rounds the values between the ends down.
#pragma once
#include <span>

#include "builders/texture/bc/batch.h"

namespace databuild::texture::bc {

/// A try, as how many steps the ends lie inside a block's extremes.
struct Inset {
  float low;
  float high;
};

struct ChannelEffort {
  std::span<const Inset> insets;
  /// How often the best is fitted again to its own indices.
  int turns;
};

/// The least-squares line through a block's values, against their places.
template <typename F>
class LineFit {
 public:
  void Add(F place, F value) {
    places_ += place;
    squares_ += place * place;
    products_ += place * value;
    values_ += value;
  }

  /// The value at 0, raised by what rounding down takes away, and the slope.
  std::array<F, 2> Solve() const {
    constexpr float kCount = kPixels;
    const F slope =
        (products_ * kCount - places_ * values_) / (squares_ * kCount - places_ * places_ + 0.01F);
    return {(values_ - slope * places_) / kCount + 0.25F, slope};
  }

 private:
  F places_{};
  F squares_{};
  F products_{};
  F values_{};
};

/// Values of 0 and 255 stay so, since they are what is wholly clear and wholly opaque.
template <typename F>
class ChannelSearch {
 public:
  ChannelSearch(const Packed<F>& pixels, size_t channel) {
    for (size_t i = 0; i < kPixels; ++i) {
      values_[i] = ChannelOf<F>(pixels[i], channel);
      lowest_ = Min(values_[i], lowest_);
      highest_ = Max(values_[i], highest_);
    }
  }

  Words<F> Run(const ChannelEffort& effort) const {
    Ramp best = OfEight(lowest_, highest_);
    const Mask<F> has_extreme = (lowest_ == 0) | (highest_ == 255);
    const Mask<F> is_wide = highest_ - lowest_ > 7;
    const bool tries_six = AnyLane(has_extreme & is_wide);
    if (tries_six || (!effort.insets.empty() && AnyLane(is_wide))) {
      Measure<false>(best);
      const F step = (highest_ - lowest_) * (1.0F / 7);
      for (const Inset inset : effort.insets)
        Try(OfEight(lowest_ + step * inset.low, highest_ - step * inset.high), best);
      for (int turn = 0; turn < effort.turns; ++turn) Try(Refitted(best), best);
      if (tries_six || !effort.insets.empty()) {
        Ramp six = OfSix();
        Measure<true>(six);
        if (effort.insets.empty()) six.error = has_extreme ? six.error : Splat<F>(kHuge);
        best.TakeIfBetter(six);
      }
    }
    return Pack(best);
  }

 private:
  struct Ramp {
    F low;
    F high;
    /// 7, or 5 with 0 and 255 besides.
    F steps;
    F error;

    void TakeIfBetter(const Ramp& other) {
      const Mask<F> better = other.error < error;
      CopyWhere(better, other.low, low);
      CopyWhere(better, other.high, high);
      CopyWhere(better, other.steps, steps);
      error = Min(other.error, error);
    }
  };

  /// A ramp's arithmetic.
  class Scale {
   public:
    explicit Scale(const Ramp& ramp)
        : steps_(ramp.steps),
          step_((ramp.high - ramp.low) / ramp.steps),
          per_step_(1 / step_),
          origin_(ramp.low - 0.43F) {}
    /// Rounding down moves no boundary by as much as a half from where this has it.
    F PlaceOf(F value) const { return Round(Min(Max((value - origin_) * per_step_, F{}), steps_)); }
    F ValueAt(F place) const { return Round(origin_ + place * step_); }

   private:
    F steps_;
    F step_;
    F per_step_;
    F origin_;
  };

  /// With steps of at least 1, a narrow block is exact in every decoder.
  static Ramp Between(F low, F high, float steps) {
    low = Round(Clamp(low, 255 - steps));
    return {low, Max(Round(Clamp(high, 255)), low + steps), Splat<F>(steps), F{}};
  }

  Ramp OfEight(F low, F high) const {
    return Between(lowest_ == 0 ? lowest_ : low, highest_ == 255 ? highest_ : high, 7);
  }

  Ramp OfSix() const {
    F low = Splat<F>(255);
    F high{};
    for (const F value : values_) {
      low = Min(value == 0 ? low : value, low);
      high = Max(value == 255 ? high : value, high);
    }
    return Between(low, high, 5);
  }

  template <bool kHasExtremes>
  void Measure(Ramp& ramp) const {
    const Scale scale(ramp);
#pragma GCC unroll 4
    for (const F value : values_) {
      const F miss = value - scale.ValueAt(scale.PlaceOf(value));
      const F to_extreme = Min(value, 255 - value);
      ramp.error += kHasExtremes ? Min(miss * miss, to_extreme * to_extreme) : miss * miss;
    }
  }

  void Try(Ramp ramp, Ramp& best) const {
    Measure<false>(ramp);
    best.TakeIfBetter(ramp);
  }

  Ramp Refitted(const Ramp& ramp) const {
    const Scale scale(ramp);
    LineFit<F> fit;
#pragma GCC unroll 4
    for (const F value : values_) fit.Add(scale.PlaceOf(value), value);
    const auto [low, step] = fit.Solve();
    return OfEight(low, low + step * 7);
  }

  Words<F> Pack(const Ramp& ramp) const {
    const Scale scale(ramp);
    const Mask<F> six = ramp.steps == 5;
    const Mask<F> steps = ToInts(ramp.steps);
    const bool any_six = AnyLane(six);
    std::array<Mask<F>, 2> halves{};
    for (size_t i = 0; i < kPixels; ++i) {
      const F value = values_[i];
      const F place = scale.PlaceOf(value);
      // From the first end, which with eight values is the higher.
      const Mask<F> along = ToInts(place) ^ (~six & 7);
      Mask<F> index = along == steps ? Mask<F>{} + 1 : along - (along > 0);
      if (any_six) {
        const F miss = value - scale.ValueAt(place);
        const F to_extreme = Min(value, 255 - value);
        index = (six & (to_extreme * to_extreme <= miss * miss)) ? 6 - (value > 127) : index;
      }
      halves[i / 8] |= index << static_cast<int>(i % 8 * 3);
    }
    const Mask<F> low = ToInts(ramp.low);
    const Mask<F> high = ToInts(ramp.high);
    return {(six ? low | high << 8 : high | low << 8) | halves[0] << 16,
            halves[0] >> 16 | halves[1] << 8};
  }

  PerPixel<F> values_;
  F lowest_ = Splat<F>(255);
  F highest_{};
};

}  // namespace databuild::texture::bc
