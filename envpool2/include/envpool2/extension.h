// What a family may offer beyond abi.h. All of it is optional.
//
// Such a family also exports envpool2_extension(), which gives the extension of
// one of its tasks, or null. These structs grow at their end. Start from one
// that is all zeros, and set struct_size to its sizeof: a member that is zero,
// or lies past struct_size, means that the task does without it. The pool
// refuses a task that sets a member which this release does not know.
#ifndef ENVPOOL2_EXTENSION_H_
#define ENVPOOL2_EXTENSION_H_

#include <stddef.h>
#include <stdint.h>

#include "envpool2/abi.h"

#ifdef __cplusplus
extern "C" {
#endif

// Flags of an option.
enum {
  // A saved state loads whatever this option is, as for the size of a frame.
  EP2_OPTION_NOT_IN_STATE = 1,
  // The family's Python code gives it, not the user. It is in no state either.
  EP2_OPTION_INTERNAL = 2,
};

// Who sees a field of the snapshot.
enum {
  EP2_STATE_HIDDEN,    // the family's own Python code, such as its renderer
  EP2_STATE_READABLE,  // also the user, through get_fields
  EP2_STATE_WRITABLE,  // also through set_fields
};

// A named array in a snapshot.
typedef struct ep2_state_field {
  ep2_field field;  // its bounds limit what set_fields takes
  int64_t offset;   // in bytes; the values need no alignment
  int64_t access;   // one of the above
} ep2_state_field;

typedef struct ep2_state_fields {
  const ep2_state_field* items;
  int32_t count;
  int32_t item_size;  // sizeof(ep2_state_field), which may grow
} ep2_state_fields;

// Named fields that a snapshot does not hold as they are, such as the poses
// that follow from a robot's joints. Both functions may be called on several
// threads at once, with snapshots of any alignment that `save` wrote.
typedef struct ep2_computed_fields {
  size_t struct_size;
  // They hold FLOAT64, and their offsets mean nothing.
  ep2_state_fields fields;
  const void* context;  // the family's own
  // Fills values[i] for each field i whose entry is not null. Returns 0 if it
  // cannot, and the user then gets NaN.
  uint8_t (*read)(const void* context, const double* params,
                  const uint8_t* snapshot, double* const* values);
  // Changes the snapshot so that a writable field has these values, which are
  // within its bounds. It may be null if no field is writable.
  void (*write)(const void* context, int32_t field, const double* values,
                uint8_t* snapshot);
} ep2_computed_fields;

// One of a task's agents, with its own spaces. Each field matches the spec's of
// the same number in all but its bounds and shape. The spec's has an axis of
// agents in front, and each other axis is at least as long. The rest of that
// axis is padding: zeros in an observation, and to be ignored in an action.
typedef struct ep2_agent {
  const char* name;
  ep2_fields observation;
  ep2_fields action;
} ep2_agent;

// More on a task under one choice of options.
typedef struct ep2_spec_extension {
  size_t struct_size;

  // Each has an entry for each of the spec's options. A saved state depends
  // only on the options that differ from their defaults. Without this array
  // those are what the task has when it is given no option.
  const ep2_option* option_defaults;
  const uint8_t* option_flags;

  ep2_state_fields state;
  // Counts the changes to the snapshot or the parameters, up to 65,535.
  int32_t state_version;

  // Each replaces the ep2_task's value, where the options decide it.
  int32_t max_episode_steps;  // -1: no limit
  int32_t render_fps;

  // Of the frames that `render` draws.
  int32_t frame_height, frame_width;

  // The task steps this many slots at once, a power of two up to EP2_MAX_TILE.
  // The pool gives it multiples of that wherever a call has the envs, and to
  // that end puts slots in a tile that are not consecutive.
  int32_t tile_multiple;

  int64_t num_agents;  // the length of `agents`

  const ep2_computed_fields* computed;

  // With these, the observation, the action, the info, and advance's rewards
  // and endings have an axis of agents after their rows. See agents.h.
  const ep2_agent* agents;
} ep2_spec_extension;

// One stored row on its way from an earlier state_version to the spec's. Either
// side is the parameters, as float64, and then the snapshot, of any alignment.
typedef struct ep2_upgrade_args {
  int32_t version;  // of `stored`, whose bytes may hold anything
  const uint8_t* stored;
  int64_t stored_bytes;
  uint8_t* upgraded;  // all zeros on entry
  int64_t upgraded_bytes;
} ep2_upgrade_args;

typedef struct ep2_task_extension {
  size_t struct_size;

  // Constant facts about the task for the family's Python code, such as the
  // name of its game.
  ep2_options attributes;

  // The result, which may be null, lives as long as the spec.
  const ep2_spec_extension* (*describe)(const ep2_spec* spec);

  // Like `observe`, for some rows of the tile; the others stay as they are.
  // With it, same-step autoreset observes only the ended envs a second time.
  void (*observe_rows)(void* envs, const ep2_tile* tile, const int32_t* rows,
                       int32_t num_rows, void* const* fields);
  // Draws a (frame_height, frame_width, 3) RGB frame for each row, into memory
  // that is all zeros. Changes no slot.
  void (*render)(void* envs, const ep2_tile* tile, uint8_t* frames);
  // Gives the slots of the rows whose seed is not null a new random stream, and
  // changes nothing else. They have been reset or loaded.
  void (*reseed)(void* envs, const ep2_tile* tile,
                 const ep2_seed* const* seeds);
  // Follows a `load` of snapshots in which the user has set fields, to compute
  // again what is derived from those.
  void (*refresh)(void* envs, const ep2_tile* tile);
  // Returns 0, with the error filled in, for a row that it cannot upgrade.
  uint8_t (*upgrade)(const ep2_spec* spec, const ep2_upgrade_args* args,
                     ep2_error* error);
  // Spares a pool with on_error="truncate" its copy of each observation, and is
  // what that pool calls in place of `advance`. A slot stays as it was if it
  // fails, or if its reward is not finite as a float32; the result is 1 if
  // there is such a reward. A task that has this also promises that a slot
  // which fails in `reset` is observed as before, and that `observe` never
  // fails.
  uint8_t (*advance_or_keep)(void* envs, const ep2_tile* tile,
                             const ep2_advance_args* args);
} ep2_task_extension;

typedef const ep2_task_extension* ep2_extension_function(const ep2_task* task);

#ifdef __cplusplus
}
#endif

#endif  // ENVPOOL2_EXTENSION_H_
