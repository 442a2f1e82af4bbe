// One agent knows what another needs to know.
#include <algorithm>

#include "envpool2/envs/mpe/scenario.h"

namespace ep2::mpe {
namespace {

// Red, green or blue.
Color Primary(int index, double strong, double weak) {
  Color color{weak, weak, weak};
  color[index] = strong;
  return color;
}

// Each of two agents knows the landmark to which the other must go. That
// landmark is its choice.
class Reference : public Scenario {
 public:
  explicit Reference(Spec& spec) {
    AddAgents("agent", 2, {.speaks = true});
    AddLandmarks(3, {});
    facts_.words = 10;
    facts_.choices = {3, 3};
    local_ratio_ = LocalRatio(spec);
  }

  bool Judge(const World& world, double* rewards) const override {
    const auto own = [&](int agent) {
      return -world.Distance(1 - agent,
                             landmarks().first + world.choice[agent]);
    };
    const double team = (own(0) + own(1)) / 2;
    for (const int agent : {0, 1}) {
      rewards[agent] = team * (1 - local_ratio_) + own(agent) * local_ratio_;
    }
    return false;
  }

  Writer Observe(const World& world, int agent, Writer out) const override {
    out.Put(world.velocity[agent]);
    PutOffsets(world, agent, landmarks(), out);
    out.Put(Primary(world.choice[agent], 0.75, 0.25));
    out.Put(world.message + (1 - agent) * facts_.words, facts_.words);
    return out;
  }

 private:
  double local_ratio_;
};

// The speaker knows the listener's landmark, which is the one choice.
class SpeakerListener : public Scenario {
 public:
  explicit SpeakerListener(Spec&) {
    AddAgents("speaker", 1, {.radius = 0.075, .moves = false, .speaks = true});
    AddAgents("listener", 1, {.radius = 0.075});
    AddLandmarks(3, {.radius = 0.04});
    facts_.words = 3;
    facts_.choices = {3};
    DeclareMeasures({});
  }

  bool Judge(const World& world, double* rewards) const override {
    rewards[kSpeaker] = rewards[kListener] = Reward(world);
    return false;
  }

  Writer Observe(const World& world, int agent, Writer out) const override {
    if (agent == kSpeaker) {
      out.Put(Primary(world.choice[0], 0.65, 0.15));
    } else {
      out.Put(world.velocity[agent]);
      PutOffsets(world, agent, landmarks(), out);
      out.Put(world.message, facts_.words);
    }
    return out;
  }

  void Measure(const World& world, int, double* out) const override {
    *out = Reward(world);
  }

 private:
  enum { kSpeaker, kListener };

  double Reward(const World& world) const {
    return -world.SquaredDistance(kListener,
                                  landmarks().first + world.choice[0]);
  }
};

// Alice tells Bob a secret under a key that they share, while Eve listens.
class Crypto : public Scenario {
 public:
  explicit Crypto(Spec&) {
    for (const char* role : {"eve", "bob", "alice"}) {
      AddAgents(role, 1, {.moves = false, .speaks = true});
    }
    AddLandmarks(2, {});
    facts_.words = kWords;
    facts_.choices = {2, 2};
    DeclareMeasures({2, kWords});
  }

  bool Judge(const World& world, double* rewards) const override {
    const double eves = Error(world, kEve);
    rewards[kEve] = -eves;
    rewards[kBob] = rewards[kAlice] = eves - Error(world, kBob);
    return false;
  }

  Writer Observe(const World& world, int agent, Writer out) const override {
    if (agent == kAlice) out.PutOneHot(world.choice[kSecret], kWords);
    if (agent != kEve) out.PutOneHot(world.choice[kKey], kWords);
    if (agent != kAlice) out.Put(world.message + kAlice * kWords, kWords);
    return out;
  }

  void Measure(const World& world, int agent, double* out) const override {
    std::copy_n(world.message + agent * kWords, kWords, out);
    out[kWords + world.choice[kSecret]] = 1;
  }

 private:
  enum Agent { kEve, kBob, kAlice };
  enum Choice { kSecret, kKey };
  static constexpr int kWords = 4;

  // Of the agent's guess at the secret. To say nothing is no error.
  static double Error(const World& world, int agent) {
    double error = 0;
    bool spoke = false;
    for (int word = 0; word < kWords; ++word) {
      const double said = world.message[agent * kWords + word];
      const double miss = said - (word == world.choice[kSecret]);
      error += miss * miss;
      spoke |= said != 0;
    }
    return spoke ? error : 0;
  }
};

const RegisterScenario reference("simple_reference_v3", Make<Reference>);
const RegisterScenario speaker_listener("simple_speaker_listener_v4",
                                        Make<SpeakerListener>);
const RegisterScenario crypto("simple_crypto_v3", Make<Crypto>);

}  // namespace
}  // namespace ep2::mpe
