// A plugin whose three agents differ in their spaces, and leave one by one.
#include <cmath>
#include <stdexcept>
#include <string>
#include <vector>

#include "envpool2/agents.h"
#include "envpool2/family.h"
#include "envpool2/random.h"

namespace {

constexpr int kAgents = 3;
constexpr int kObserved[kAgents] = {2, 4, 3}, kMostObserved = 4;
constexpr int kChoices[kAgents] = {2, 4, 6}, kMostChoices = 6;
enum Action { kStay, kTerminate, kTruncate, kOutrank, kThrow, kEarnNan };

class Party {
 public:
  struct Config {
    explicit Config(ep2::Spec& spec)
        : continuous(spec.BoolOption("continuous", false)),
          fragile(spec.BoolOption("fragile", false)),
          turns(spec.BoolOption("turns", false)),
          mistake(spec.TextOption("mistake", "")) {
      const char* names[] = {"ann", "bob", mistake == "name" ? "ann" : "cat"};
      std::vector<ep2::AgentSpec> agents;
      for (int i = 0; i < kAgents; ++i) {
        const ep2::Space seen =
            ep2::Box(mistake == "dtype" && i ? EP2_FLOAT64 : EP2_FLOAT32,
                     {kObserved[i]}, {-1.0 - i}, {1000});
        agents.push_back({names[i], seen,
                          continuous
                              ? ep2::Box(EP2_FLOAT32, {kChoices[i]}, {-1}, {1})
                              : ep2::Discrete(kChoices[i])});
        if (mistake == "grid") {
          agents[i].observation = ep2::Box(EP2_FLOAT32, {2, kObserved[i]});
        }
      }
      ep2::DeclareAgents(spec, agents);
      spec.StepInfo("choice", EP2_INT64, {mistake == "info" ? 2 : kAgents});
      if (turns) {
        spec.Info("to_act", mistake == "to_act" ? EP2_INT32 : EP2_BOOL,
                  {kAgents});
        spec.Info("action_mask", EP2_BOOL, {kAgents, kMostChoices});
      }
      state_info = ep2::DeclareStateInfo(spec, EP2_FLOAT64, {2});
      if (mistake == "done") spec.Info("done", EP2_BOOL, {kAgents});
    }
    bool continuous, fragile, turns, state_info;
    std::string mistake;
  };

  explicit Party(const Config& config) : config_(config) {}

  void Reset(const ep2::Start& start) {
    if (start.seed) Reseed(*start.seed);
    luck_ = generator_.Random();
    steps_ = turn_ = 0;
    for (int i = 0; i < kAgents; ++i) choices_[i] = gone_[i] = 0;
  }
  void Reseed(const ep2_seed& seed) { generator_.Seed(seed); }

  // It goes on rewarding and ending an agent that has left, which the pool must
  // ignore.
  void Advance(const ep2::Row& action, const ep2::AgentOutcomes& outcomes) {
    ++steps_;
    for (int i = 0; i < kAgents; ++i) {
      outcomes.reward[i] = i + 1;
      if (gone_[i]) outcomes.ending[i] = EP2_TERMINATED | EP2_TRUNCATED;
      if (gone_[i] || (config_.turns && i != turn_)) continue;
      const int choice =
          config_.continuous
              ? action.Field<const float>(0)[i * kMostChoices] > 0.5
              : action.Field<const int32_t>(0)[i];
      if (config_.fragile && choice == kThrow)
        throw std::runtime_error("the party is over");
      if (config_.fragile && choice == kEarnNan)
        outcomes.reward[i] = std::nan("");
      if (choice == kTerminate) outcomes.ending[i] = EP2_TERMINATED;
      if (choice == kTruncate) outcomes.ending[i] = EP2_TRUNCATED;
      if (choice == kOutrank)
        outcomes.ending[i] = EP2_TERMINATED | ep2::kOutranksTimeLimit;
      choices_[i] = choice;
      gone_[i] = outcomes.ending[i] != 0;
    }
    for (int tries = 0; tries < kAgents; ++tries) {
      turn_ = (turn_ + 1) % kAgents;
      if (!gone_[turn_]) break;
    }
  }

  void Observe(const ep2::Row& fields) const {
    for (int i = 0; i < kAgents; ++i) {
      const int own =
          config_.mistake == "padding" ? kMostObserved : kObserved[i];
      for (int j = 0; j < kMostObserved; ++j) {
        fields.Field<float>(0)[i * kMostObserved + j] = j >= own ? 0
                                                        : j      ? luck_ + i
                                                                 : steps_;
      }
      fields.Field<int64_t>(1)[i] = choices_[i];
      if (!config_.turns) continue;
      fields.Field<uint8_t>(2)[i] = i == turn_ && config_.mistake != "nobody";
      for (int j = 0; j < kMostChoices; ++j) {
        fields.Field<uint8_t>(3)[i * kMostChoices + j] =
            i == turn_ && j <= kTerminate;
      }
    }
    if (!config_.state_info) return;
    double* state = fields.Field<double>(config_.turns ? 4 : 2);
    state[0] = steps_;
    state[1] = luck_;
  }

  void Snapshot(ep2::Archive& archive) {
    archive(generator_, luck_, choices_, gone_);
    archive.Bounded("steps", steps_, 0, 1'000'000);
    archive.Bounded("turn", turn_, 0, kAgents - 1, archive.kWritable);
  }

 private:
  const Config& config_;
  ep2::Pcg64 generator_;
  double luck_ = 0;
  int32_t steps_ = 0, turn_ = 0;
  uint8_t choices_[kAgents] = {}, gone_[kAgents] = {};
};

const ep2::Register<ep2::AgentObjects<Party>> party(
    {.id = "Party-v0",
     .max_episode_steps = 20,
     .attributes = {{"multi_agent", true}}});

}  // namespace
