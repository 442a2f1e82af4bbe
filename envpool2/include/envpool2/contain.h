// Turns an exception into the failure of the slots that it concerns.
#ifndef ENVPOOL2_CONTAIN_H_
#define ENVPOOL2_CONTAIN_H_

#include <exception>

#include "envpool2/abi.h"

namespace ep2 {
namespace internal {

// For use in a catch block.
inline const char* CurrentMessage() noexcept {
  try {
    throw;
  } catch (const std::exception& thrown) {
    return thrown.what();
  } catch (...) {
    return "unknown exception";
  }
}

}  // namespace internal

// Runs `body`. If it throws, fails the slot of `row` and returns false.
template <typename Body>
bool Contain(const ep2_tile& tile, int row, Body body) {
  try {
    body();
    return true;
  } catch (...) {
    tile.fail(&tile, ep2_slot_of(&tile, row), internal::CurrentMessage());
    return false;
  }
}

// Runs `body`. If it throws, fails every slot of the tile.
template <typename Body>
void ContainAll(const ep2_tile& tile, Body body) {
  try {
    body();
  } catch (...) {
    for (int row = 0; row < tile.count; ++row) {
      tile.fail(&tile, ep2_slot_of(&tile, row), internal::CurrentMessage());
    }
  }
}

}  // namespace ep2

#endif  // ENVPOOL2_CONTAIN_H_
