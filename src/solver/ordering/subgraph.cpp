#include "solver/ordering/subgraph.hpp"

#include <algorithm>

namespace gmrf::ordering {

Subgraph extract(const Graph& source, std::span<const Node> nodes, Node* slots) {
  const auto size = static_cast<Node>(nodes.size());
  Index capacity = size;
  Node corner = 0;  // The first search starts at the least degree: on a lattice, a corner.
  Node least_degree = source.columns;
  for (const Node node : nodes) {
    const Node neighbours = degree(source, node);
    capacity += neighbours;
    if (neighbours < least_degree) {
      least_degree = neighbours;
      corner = node;
    }
  }

  Subgraph copy{{size, size, Buffer<Index>(size + 1), Buffer<Node>(capacity + 1)},
                Buffer<Node>(size),
                Buffer<Node>(size),
                {}};
  Node* queue = copy.names.data();
  Node* indices = copy.graph.indices.data();
  Index count = 0;
  Node tail = 0;
  auto unvisited = nodes.begin();
  for (Node head = 0; head < size;) {
    while (slots[*unvisited] != live) ++unvisited;
    copy.components.push_back(head);
    queue[tail] = head == 0 ? corner : *unvisited;
    slots[queue[tail]] = tail;
    ++tail;
    for (Node depth = 0; head < tail; ++depth) {
      for (const Node level_end = tail; head < level_end; ++head) {
        prefetch_ahead(source, queue, head, tail);
        copy.depths[head] = depth;
        copy.graph.starts[head] = count;
        for (const Node neighbour : source.column(queue[head])) {
          Node slot = slots[neighbour];
          if (slot == live) {
            slots[neighbour] = slot = tail;
            queue[tail++] = neighbour;
          }
          indices[count] = slot;
          count += slot != removed ? 1 : 0;
        }
      }
    }
  }
  copy.components.push_back(size);
  copy.graph.starts[size] = count;
  copy.graph.indices.resize(count);
  return copy;
}

Node Component::width() const {
  Node widest = 1;
  for (Node node = begin; node + widest < end;) {
    if (whole.depths[node + widest] == whole.depths[node]) {
      ++widest;
    } else {
      ++node;
    }
  }
  return widest;
}

Pattern Component::pattern() const {
  Pattern result{size(), size(), Buffer<Index>(size() + 1, 0), Buffer<Node>(entries())};
  auto next = result.indices.begin();
  for (Node node = begin; node < end; ++node) {
    const auto first = next;
    for (const Node neighbour : whole.graph.column(node)) *next++ = neighbour - begin;
    std::sort(first, next);
    result.starts[node - begin + 1] = next - result.indices.begin();
  }
  return result;
}

}  // namespace gmrf::ordering
