// The cheapest way to give each of n rows a column of its own.
#ifndef ENVPOOL2_ENVS_MPE_ASSIGNMENT_H_
#define ENVPOOL2_ENVS_MPE_ASSIGNMENT_H_

#include <algorithm>

#include "envpool2/envs/mpe/world.h"

namespace ep2::mpe {

// Writes the row of each column. `cost(row, column)` must be finite, and n at
// most kMostOfAKind. This is the Hungarian method: each row in turn takes the
// shortest path to a free column, in costs that the prices keep non-negative.
template <typename Cost>
void Assign(int n, Cost cost, int* row_of) {
  double row_price[kMostOfAKind], column_price[kMostOfAKind];
  double slack[kMostOfAKind];
  int came_from[kMostOfAKind];  // a column, or -1 for the new row
  bool reached[kMostOfAKind];
  std::fill_n(row_price, n, 0);
  std::fill_n(column_price, n, 0);
  std::fill_n(row_of, n, -1);

  for (int added = 0; added < n; ++added) {
    std::fill_n(slack, n, kUnlimited);
    std::fill_n(came_from, n, -1);
    std::fill_n(reached, n, false);
    int last = -1;
    for (int row = added; row != -1; row = row_of[last]) {
      int nearest = -1;
      for (int column = 0; column < n; ++column) {
        if (reached[column]) continue;
        const double reduced =
            cost(row, column) - row_price[row] - column_price[column];
        if (reduced < slack[column]) {
          slack[column] = reduced;
          came_from[column] = last;
        }
        if (nearest == -1 || slack[column] < slack[nearest]) nearest = column;
      }
      const double change = slack[nearest];
      row_price[added] += change;
      for (int column = 0; column < n; ++column) {
        if (reached[column]) {
          row_price[row_of[column]] += change;
          column_price[column] -= change;
        } else {
          slack[column] -= change;
        }
      }
      reached[last = nearest] = true;
    }
    for (; last != -1; last = came_from[last]) {
      row_of[last] = came_from[last] == -1 ? added : row_of[came_from[last]];
    }
  }
}

}  // namespace ep2::mpe

#endif  // ENVPOOL2_ENVS_MPE_ASSIGNMENT_H_
