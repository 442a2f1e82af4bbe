// SPDX-License-Identifier: GPL-2.0-only
// What the games' rules expect of the emulator, under ALE's names.
#ifndef ENVPOOL2_ENVS_ATARI_EMULATOR_RULES_HOST_H_
#define ENVPOOL2_ENVS_ATARI_EMULATOR_RULES_HOST_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>

#include "ale/common/Constants.h"

namespace ale {
namespace stella {

class System {
 public:
  System(const uint8_t* ram, const uint8_t* cartridge_ram, uint8_t* bus)
      : ram_(ram), cartridge_ram_(cartridge_ram), bus_(bus) {}

  // The rules read nothing but these two memories.
  uint8_t peek(uint16_t address) const {
    return *bus_ = (address & 0x1000 ? cartridge_ram_ : ram_)[address & 0x7f];
  }

 private:
  const uint8_t* ram_;
  const uint8_t* cartridge_ram_;
  uint8_t* bus_;
};

class Random {
 public:
  virtual uint32_t next() = 0;

 protected:
  ~Random() = default;
};

struct Settings {
  void setInt(const std::string& key, int value) { values[key] = value; }
  std::map<std::string, int> values;
};

// Room for the scores, lives and flags of any game.
using RulesState = std::array<int32_t, 12>;

struct Serializer {
  void putInt(int value) { state.at(count++) = value; }
  void putBool(bool value) { putInt(value); }
  RulesState state{};
  size_t count = 0;
};

struct Deserializer {
  int getInt() { return state.at(count++); }
  bool getBool() { return getInt() != 0; }
  RulesState state{};
  size_t count = 0;
};

}  // namespace stella

// The controls with which the rules select a game mode.
class StellaEnvironment {
 public:
  virtual reward_t act(Action player_a, Action player_b, float strength_a,
                       float strength_b) = 0;
  virtual void softReset() = 0;
  virtual void pressSelect(size_t frames) = 0;
  virtual stella::Random& getEnvironmentRNG() = 0;

 protected:
  ~StellaEnvironment() = default;
};

}  // namespace ale

#endif  // ENVPOOL2_ENVS_ATARI_EMULATOR_RULES_HOST_H_
