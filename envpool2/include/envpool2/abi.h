// The C interface between the pool and a family of environments.
//
// A family is a shared library that exports envpool2_family(). The pool owns
// validation, time limits, autoreset and episode statistics; a family only
// simulates. Calls on disjoint slots run at the same time, on any thread.
// No exception may cross this interface.
//
// How the interface grows, so that old libraries load and old sources compile:
// - The structs of this file that a family fills never change. What a family
//   may offer beyond them is in extension.h, whose structs carry their size.
// - The structs that the pool fills gain members only at their end, along with
//   a new EP2_ABI_VERSION. The pool loads every version up to its own.
#ifndef ENVPOOL2_ABI_H_
#define ENVPOOL2_ABI_H_

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
  EP2_ABI_VERSION = 2,
  EP2_MAX_RANK = 8,
  EP2_MAX_TILE = 256,  // the most slots in one call
};

typedef enum ep2_dtype {
  EP2_BOOL,
  EP2_INT8,
  EP2_UINT8,
  EP2_INT32,
  EP2_UINT32,
  EP2_INT64,
  EP2_UINT64,
  EP2_FLOAT32,
  EP2_FLOAT64,
  EP2_INT16,
  EP2_UINT16,
  EP2_FLOAT16,
} ep2_dtype;

// One array of an observation, an action or the info.
typedef struct ep2_field {
  // Its place in the Dict ("arm/angle") or Tuple ("#0"); "" if it is alone.
  const char* path;
  ep2_dtype dtype;
  int32_t rank;
  int64_t shape[EP2_MAX_RANK];
  const double* low;   // (num_bounds,), inclusive
  const double* high;  // (num_bounds,), inclusive
  int64_t num_bounds;  // 1 for all elements alike, or one per element
  uint8_t discrete;    // Discrete or MultiDiscrete, not Box
  uint8_t step_only;   // info that the reference leaves out after a reset
} ep2_field;

typedef struct ep2_fields {
  const ep2_field* items;
  int32_t count;
} ep2_fields;

typedef enum ep2_option_type {
  EP2_OPTION_BOOL,
  EP2_OPTION_INT,
  EP2_OPTION_REAL,
  EP2_OPTION_TEXT,
  EP2_OPTION_OTHER,  // a value that no option can have
  // Only a task that has an extension is given these; others get OTHER.
  EP2_OPTION_NONE,
  EP2_OPTION_BYTES,  // `text` has `integer` bytes
  EP2_OPTION_LIST,   // a list, tuple or array; see ep2_option_items()
  EP2_OPTION_DICT,   // the same, and the items' names are the keys
} ep2_option_type;

typedef struct ep2_option {
  const char* name;
  ep2_option_type type;
  int64_t integer;   // BOOL and INT
  double real;       // REAL
  const char* text;  // TEXT, UTF-8
} ep2_option;

typedef struct ep2_options {
  const ep2_option* items;
  int32_t count;
} ep2_options;

// The items of a LIST or DICT: `text` points to `integer` options.
static inline ep2_options ep2_option_items(const ep2_option* option) {
  const ep2_options items = {(const ep2_option*)(const void*)option->text,
                             (int32_t)option->integer};
  return items;
}

// What a task looks like under one choice of options.
typedef struct ep2_spec {
  ep2_options options;        // all that the task has, with the values in force
  ep2_options reset_options;  // REAL, with their defaults
  ep2_fields observation;
  ep2_fields action;  // INT32 where discrete, else FLOAT32 or FLOAT64
  ep2_fields info;
  // FLOAT64 constants that may differ by env. A slot's values are one row:
  // all fields, flattened, in this order.
  ep2_fields params;
  const double* param_defaults;  // one such row
  int64_t state_bytes;           // of one slot's snapshot; 0: the task has none
  int64_t bytes_per_env;  // lets the pool refuse a size before allocating it
  uint8_t shapes_reward;  // advance() also writes raw_reward
  uint8_t steady_cost;    // all steps take about equally long
  uint8_t remote;  // other processes simulate, so a call is not split further
  void* config;    // the family's own
} ep2_spec;

typedef struct ep2_error {
  uint8_t wrong_type;  // a TypeError rather than a ValueError
  char message[1023];
} ep2_error;

// A non-negative integer below 2**128, least significant word first.
typedef struct ep2_seed {
  uint32_t words[4];
} ep2_seed;

// The slots of one call. Each array of the call has one row per slot.
typedef struct ep2_tile {
  int32_t first;  // row i is slot first + i, unless `slots` says otherwise
  int32_t count;
  // Reports that one slot's simulator failed; the other slots go on.
  void (*fail)(const struct ep2_tile* tile, int32_t slot, const char* message);
  // For a long wait to ask now and then. After a yes it may give up; the
  // tile's slots then get a reset before their next step.
  uint8_t (*interrupted)(void);
  void* pool;  // the pool's own
  // The slot of each row, or null if they are consecutive. Always null unless
  // the task's extension has a tile_multiple above 1. Since version 2.
  const int32_t* slots;
} ep2_tile;

static inline int32_t ep2_slot_of(const ep2_tile* tile, int32_t row) {
  return tile->slots ? tile->slots[row] : tile->first + row;
}

typedef struct ep2_reset_args {
  const int32_t* rows;  // (num_rows,), the rows of the tile to reset
  int32_t num_rows;
  // (num_rows,). A null entry, or a null array, continues the slot's stream.
  // A slot's first reset always has a seed.
  const ep2_seed* const* seeds;
  const double* options;  // in the order of reset_options
  uint8_t automatic;      // an autoreset, not the user's call
} ep2_reset_args;

enum {
  EP2_TERMINATED = 1,
  EP2_TRUNCATED = 2,
  EP2_RETURN_GOES_ON = 4,  // the autoreset keeps episode_return: a lost life
};

// Outputs of rows that are not live are ignored.
typedef struct ep2_advance_args {
  const uint8_t* live;        // 0 or 1; a slot with 0 must not change
  const void* const* action;  // an array per field, valid in live rows
  double* reward;
  double* raw_reward;  // what episode_return sums, if shapes_reward
  uint8_t* ending;     // a sum of the flags above
} ep2_advance_args;

typedef struct ep2_task {
  const char* id;
  int32_t max_episode_steps;  // 0: no limit
  double reward_threshold;    // NaN: none
  int32_t render_fps;
  const void* context;  // the family's own

  // Reads the options it knows, and makes no slots. Null on error.
  const ep2_spec* (*configure)(const struct ep2_task* task, ep2_options given,
                               ep2_error* error);
  void (*release)(const ep2_spec* spec);
  // Whether these reset options can be used. Null: all can.
  uint8_t (*check_reset)(const ep2_spec* spec, const double* options,
                         ep2_error* error);
  // Makes the slots, which the spec outlives. Null on error.
  void* (*create)(const ep2_spec* spec, int32_t num_envs, ep2_error* error);
  void (*destroy)(void* envs);

  void (*reset)(void* envs, const ep2_tile* tile, const ep2_reset_args* args);
  void (*advance)(void* envs, const ep2_tile* tile,
                  const ep2_advance_args* args);
  // Writes the observation fields, then the info fields. Changes no slot.
  void (*observe)(void* envs, const ep2_tile* tile, void* const* fields);

  // Row i is the state_bytes at `rows + i * stride`, of any alignment. It holds
  // all of a slot but its parameters, and no address: it loads into any slot,
  // even one that was never reset, in any process. Saved rows are users' data.
  // Both may be null for a task without snapshots.
  void (*save)(void* envs, const ep2_tile* tile, uint8_t* rows, int64_t stride);
  void (*load)(void* envs, const ep2_tile* tile, const uint8_t* rows,
               int64_t stride);
  // Gives one slot a whole row of values within their bounds, which it keeps
  // across resets and loads. The slot may not have been reset yet. It may be
  // null for a task without parameters.
  void (*set_params)(void* envs, const ep2_tile* tile, int32_t row,
                     const double* values);
} ep2_task;

typedef struct ep2_family {
  int32_t abi_version;  // the first member in every version
  int32_t num_tasks;
  const ep2_task* const* tasks;
} ep2_family;

typedef const ep2_family* ep2_family_function(void);

#ifdef __cplusplus
}
#endif

#endif  // ENVPOOL2_ABI_H_
