// Blackjack against a dealer who draws to 17, from an endless deck.
#include <algorithm>

#include "envpool2/envs/toy_text/games.h"
#include "envpool2/family.h"

namespace ep2::toy_text {
namespace {

constexpr int kAce = 1, kTen = 10, kBest = 21;

uint8_t DrawCard(Generator& generator) {
  return std::min(generator.Integers(1, 14), kTen);
}

struct Hand {
  static Hand Of(int first, int second) {
    Hand hand{};
    hand.Add(first);
    hand.Add(second);
    hand.is_natural = hand.Total() == kBest;
    return hand;
  }

  void Add(int card) {
    points += card;
    has_ace |= card == kAce;
    is_natural = false;
  }

  bool HasUsableAce() const { return has_ace & (points + 10 <= kBest); }
  int Total() const { return points + 10 * HasUsableAce(); }
  int Score() const { return points > kBest ? 0 : Total(); }

  uint8_t points;  // with aces as 1
  bool has_ace;
  bool is_natural;
};

class Blackjack {
 public:
  struct State {
    Hand player;
    uint8_t shown, hidden;  // the dealer's first two cards
    uint8_t suit, face;     // of the shown card, only for drawing
  };

  explicit Blackjack(Spec& spec)
      : natural_pays_more_(spec.BoolOption("natural", false)),
        sutton_barto_(spec.BoolOption("sab", true)) {
    spec.Observation(Discrete(32), "#0");
    spec.Observation(Discrete(11), "#1");
    spec.Observation(Discrete(2), "#2");
    spec.Action(Discrete(2));
  }

  State Reset(Generator& generator) const {
    State state;
    state.shown = DrawCard(generator);
    state.hidden = DrawCard(generator);
    const int first = DrawCard(generator);
    state.player = Hand::Of(first, DrawCard(generator));
    state.suit = generator.Integers(0, 4);
    state.face = state.shown == kTen ? generator.Integers(0, 3) : 0;
    return state;
  }

  Outcome Advance(State& state, Generator& generator, int hit) const {
    Hand& player = state.player;
    if (hit) {
      player.Add(DrawCard(generator));
      return player.points > kBest ? Outcome{-1, EP2_TERMINATED} : Outcome{};
    }
    Hand dealer = Hand::Of(state.shown, state.hidden);
    while (dealer.Total() < 17) dealer.Add(DrawCard(generator));
    double reward =
        (player.Score() > dealer.Score()) - (player.Score() < dealer.Score());
    if (player.is_natural && sutton_barto_) {
      reward = dealer.is_natural ? 0 : 1;
    } else if (player.is_natural && natural_pays_more_ && reward == 1) {
      reward = 1.5;
    }
    return {reward, EP2_TERMINATED};
  }

  void Observe(const State& state, void* const* fields, int row) const {
    static_cast<int64_t*>(fields[0])[row] = state.player.Total();
    static_cast<int64_t*>(fields[1])[row] = state.shown;
    static_cast<int64_t*>(fields[2])[row] = state.player.HasUsableAce();
  }

  void Snapshot(State& state, Archive& archive) const {
    archive.Bounded("points", state.player.points, 0, kBest + kTen);
    archive.Field("has_ace", state.player.has_ace);
    archive.Field("is_natural", state.player.is_natural);
    archive.Bounded("shown_card", state.shown, 0, kTen);
    archive.Bounded("hidden_card", state.hidden, 0, kTen);
    archive.Bounded("suit", state.suit, 0, 3);
    archive.Bounded("face", state.face, 0, 2);
  }

 private:
  bool natural_pays_more_, sutton_barto_;
};

const Register<Games<Blackjack>> blackjack({.id = "Blackjack-v1",
                                            .render_fps = kFramesPerSecond});

}  // namespace
}  // namespace ep2::toy_text
