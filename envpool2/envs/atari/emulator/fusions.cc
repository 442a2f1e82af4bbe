// SPDX-License-Identifier: GPL-2.0-only
#include "envpool2/envs/atari/emulator/fusions.h"

#include <functional>
#include <map>
#include <utility>

#include "envpool2/envs/atari/emulator/handlers.h"

namespace ep2::atari {
namespace {

using namespace cpu;

using Table = std::map<std::pair<uintptr_t, uintptr_t>, Handler>;

Table::key_type Key(Handler first, Handler second) {
  return {reinterpret_cast<uintptr_t>(first),
          reinterpret_cast<uintptr_t>(second)};
}

template <typename... Instructions>
struct Any {};

[[gnu::noinline]] void Enter(Table& table, Handler first, Handler second,
                             Handler both) {
  table[Key(first, second)] = both;
}

template <typename First, typename... Seconds>
void FuseOne(Table& table, Any<Seconds...>) {
  (Enter(table, Handle<false, First>, Handle<false, Seconds>,
         Handle<false, First, Seconds>),
   ...);
}

template <typename... Firsts, typename Seconds>
void Fuse(Table& table, Any<Firsts...>, Seconds seconds) {
  (FuseOne<Firsts>(table, seconds), ...);
}

template <typename From>
using Lda = Read<Load<A>, From>;
template <int kRegister>
using Sta = StoreToTia<A, kRegister>;
template <typename Which, int kBy>
using Step = ModifyRegister<Count<kBy>, Which>;
using Ram = ZeroPageRam;
using And = Read<Combine<std::bit_and<>>, Immediate>;
using ShiftLeft = ModifyRegister<Shift<true, false>, A>;
using ShiftRight = ModifyRegister<Shift<false, false>, A>;
using SetCarry = SetFlag<&Registers::carry, true>;
using ClearCarry = SetFlag<&Registers::carry, false>;

// Chosen by counting the pairs that the 104 games run.
Table AllFusions() {
  const Any<Lda<Immediate>, Lda<Ram>, Lda<ZeroPage<X>>, Lda<Absolute<X>>,
            Lda<Absolute<Y>>, Lda<IndirectY>>
      loads;
  const Any<Sta<kGrp0>, Sta<kGrp1>, Sta<kPf0>, Sta<kPf1>, Sta<kPf2>,
            Sta<kColup0>, Sta<kColup1>, Sta<kColupf>, Sta<kWsync>,
            Store<A, Ram>>
      stores;
  const Any<Step<X, -1>, Step<Y, -1>, Step<X, 1>, Step<Y, 1>, Lda<Ram>, And,
            Modify<Count<-1>, Ram>, Read<Add<true>, Immediate>,
            Read<Compare<A>, Immediate>, Read<Compare<A>, Ram>,
            Read<Compare<X>, Immediate>, Read<Compare<X>, Ram>,
            Read<Compare<Y>, Immediate>, Read<Compare<Y>, Ram>>
      tests;
  const Any<Branch<kNegative, false>, Branch<kNegative, true>,
            Branch<kZero, false>, Branch<kZero, true>, Branch<kCarry, false>,
            Branch<kCarry, true>>
      branches;
  const Any<Read<Load<X>, Ram>, Read<Load<Y>, Ram>, Transfer<A, X>,
            Transfer<A, Y>, Sta<kWsync>, Store<A, Ram>, Idle>
      before_loads;
  const Any<And, Transfer<A, X>, Transfer<A, Y>> after_loads;
  const Any<ShiftLeft, ShiftRight> shifts;

  Table table;
  Fuse(table, loads, stores);
  Fuse(table, loads, after_loads);
  Fuse(table, before_loads, loads);
  Fuse(table, tests, branches);
  Fuse(table, shifts, shifts);
  Fuse(table, Any<Idle>(), Any<Idle>());
  Fuse(table, Any<SetCarry>(),
       Any<Read<Add<true>, Ram>, Read<Add<true>, Immediate>>());
  Fuse(table, Any<ClearCarry>(),
       Any<Read<Add<false>, Ram>, Read<Add<false>, Immediate>>());
  Fuse(table, Any<Sta<kWsync>>(), Any<Sta<kHmove>, Sta<kGrp0>, Sta<kGrp1>>());
  return table;
}

}  // namespace

Handler Fused(Handler first, Handler second) {
  static const Table table = AllFusions();
  const auto found = table.find(Key(first, second));
  return found == table.end() ? nullptr : found->second;
}

}  // namespace ep2::atari
