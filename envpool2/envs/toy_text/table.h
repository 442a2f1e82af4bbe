// A finite decision process, in which a move is certain or has three outcomes.
#ifndef ENVPOOL2_ENVS_TOY_TEXT_TABLE_H_
#define ENVPOOL2_ENVS_TOY_TEXT_TABLE_H_

#include <algorithm>
#include <array>
#include <stdexcept>
#include <string>
#include <vector>

#include "envpool2/envs/toy_text/games.h"

namespace ep2::toy_text {

inline double ProbabilityOption(Spec& spec, const char* name, double value) {
  value = spec.RealOption(name, value);
  if (value >= 0 && value <= 1) return value;
  throw std::invalid_argument(std::string(name) + " must be from 0 to 1, got " +
                              std::to_string(value));
}

// Rules for Games, once a subclass has declared and filled the table.
class Table {
 public:
  struct State {
    uint32_t index;
    uint8_t branch;  // that led here: 0 to 2, or kCertain
  };

  // Like Gymnasium, it draws even where there is one start, or one outcome,
  // and takes the first entry if rounding leaves the draw above the total.
  State Reset(Generator& generator) const {
    const double draw = generator.Random();
    const size_t found =
        std::upper_bound(start_totals_.begin(), start_totals_.end(), draw) -
        start_totals_.begin();
    return {found < starts_.size() ? starts_[found] : 0, kCertain};
  }

  Outcome Advance(State& state, Generator& generator, int action) const {
    const double draw = generator.Random();
    const int passed =
        (draw >= totals_[0]) + (draw >= totals_[1]) + (draw >= totals_[2]);
    const Entry& entry = moves_[state.index * num_actions_ + action][passed];
    state = {entry.next, entry.branch};
    return {entry.reward, entry.ending};
  }

  void Observe(const State& state, void* const* fields, int row) const {
    static_cast<int64_t*>(fields[0])[row] = state.index;
    static_cast<double*>(fields[1])[row] = chances_[state.branch];
  }

  void Snapshot(State& state, Archive& archive) const {
    archive.Bounded("position", state.index, 0, num_states_ - 1);
    archive.Bounded("outcome", state.branch, 0, kCertain);
  }

 protected:
  struct Move {
    int next;
    double reward;
    bool terminated;
  };

  void Declare(Spec& spec, int num_states, int num_actions,
               std::array<double, 3> chances) {
    spec.Observation(Discrete(num_states));
    spec.Action(Discrete(num_actions));
    spec.Info("prob", EP2_FLOAT64);
    num_states_ = num_states;
    num_actions_ = num_actions;
    moves_.resize(static_cast<size_t>(num_states) * num_actions);
    double total = 0;
    for (int i = 0; i < 3; ++i) {
      chances_[i] = chances[i];
      totals_[i] = total += chances[i];
    }
  }

  // In ascending order, and equally likely.
  void SetStarts(const std::vector<uint32_t>& starts) {
    starts_ = starts;
    double total = 0;
    for (size_t i = 0; i < starts.size(); ++i) {
      start_totals_.push_back(total += 1.0 / starts.size());
    }
  }

  void SetCertain(int state, int action, Move move) {
    moves_[state * num_actions_ + action].fill(Entry(move, kCertain));
  }

  void SetUncertain(int state, int action, std::array<Move, 3> moves) {
    for (int passed = 0; passed < 4; ++passed) {
      moves_[state * num_actions_ + action][passed] =
          Entry(moves[passed % 3], passed % 3);
    }
  }

  // On a slippery grid an action may turn into either neighbour of the four.
  template <typename MoveOf>
  void SetGridMoves(int state, bool slippery, MoveOf move_of) {
    for (int action = 0; action < 4; ++action) {
      if (slippery) {
        SetUncertain(state, action,
                     {move_of((action + 3) % 4), move_of(action),
                      move_of((action + 1) % 4)});
      } else {
        SetCertain(state, action, move_of(action));
      }
    }
  }

 private:
  static constexpr uint8_t kCertain = 3;

  struct Entry {
    Entry() = default;
    Entry(Move move, uint8_t branch)
        : reward(move.reward),
          next(move.next),
          ending(move.terminated ? EP2_TERMINATED : 0),
          branch(branch) {}
    double reward;
    uint32_t next;
    uint8_t ending;
    uint8_t branch;
  };

  int num_states_ = 0;
  size_t num_actions_ = 0;
  double chances_[4] = {0, 0, 0, 1};
  double totals_[3] = {};
  // By state and action, then by the number of totals that the draw passed.
  std::vector<std::array<Entry, 4>> moves_;
  std::vector<uint32_t> starts_;
  std::vector<double> start_totals_;
};

}  // namespace ep2::toy_text

#endif  // ENVPOOL2_ENVS_TOY_TEXT_TABLE_H_
