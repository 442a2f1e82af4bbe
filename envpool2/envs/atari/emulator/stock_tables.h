// SPDX-License-Identifier: GPL-2.0-only
// Declares what 1-tables-only.patch leaves of ALE's TIA, M6502 and Cartridge.
#ifndef ENVPOOL2_ENVS_ATARI_EMULATOR_STOCK_TABLES_H_
#define ENVPOOL2_ENVS_ATARI_EMULATOR_STOCK_TABLES_H_

#include <cstdint>
#include <string>

namespace ale {

extern uint32_t NTSCPalette[256], PALPalette[256];

namespace stella {

struct TIA {
  enum {
    myP0Bit = 1,
    myM0Bit = 2,
    myP1Bit = 4,
    myM1Bit = 8,
    myBLBit = 16,
    myPFBit = 32,
  };

  static void computeCollisionTable();
  static void computeMissleMaskTable();
  static void computePlayerMaskTable();
  static void computePlayerPositionResetWhenTable();
  static void computePlayerReflectTable();
  static void computePlayfieldMaskTable();

  static uint16_t ourCollisionTable[64];
  static uint8_t ourMissleMaskTable[4][8][4][320];
  static const bool ourHMOVEBlankEnableCycles[76];
  static const int ourCompleteMotionTable[76][16];
  static uint8_t ourPlayerMaskTable[4][2][8][320];
  static int8_t ourPlayerPositionResetWhenTable[8][160][160];
  static uint8_t ourPlayerReflectTable[256];
  static uint32_t ourPlayfieldTable[2][160];
};

struct M6502 {
  enum AddressingMode {
    Absolute,
    AbsoluteX,
    AbsoluteY,
    Immediate,
    Implied,
    Indirect,
    IndirectX,
    IndirectY,
    Invalid,
    Relative,
    Zero,
    ZeroX,
    ZeroY,
  };

  static AddressingMode ourAddressingModeTable[256];
  static uint32_t ourInstructionProcessorCycleTable[256];
  static const char* ourInstructionMnemonicTable[256];
};

struct Cartridge {
  static std::string autodetectType(const uint8_t* image, uint32_t size);
  static bool searchForBytes(const uint8_t* image, uint32_t size,
                             const uint8_t* signature, uint32_t length,
                             uint32_t least_hits);

  using Detector = bool(const uint8_t* image, uint32_t size);
  static Detector isProbablySC, isProbably3F, isProbably3E, isProbablyE0,
      isProbablyE7, isProbablyUA, isProbablyCV, isProbablyFE;
};

}  // namespace stella
}  // namespace ale

#endif  // ENVPOOL2_ENVS_ATARI_EMULATOR_STOCK_TABLES_H_
