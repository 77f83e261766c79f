// An element that is read before and after a store at a run-time index shows that store.
struct Item { weight: f32, count: u32 }
struct Bag { weights: array<f32, 3>, count: u32 }
var<private> items: array<Item, 3>;
var<private> bag: Bag;
var<private> rows: array<array<f32, 2>, 3>;

fn weigh(at: u32, x: f32) -> f32 {
  items[at].weight += 1.0 - items[0].weight;
  let after = min(1.0, items[0].weight);
  rows[at][1] += 2.0 - rows[0][1];
  let sum = after + min(2.0, rows[0][1]);
  bag.weights[at] += 4.0 - bag.weights[0];
  let last = min(4.0, bag.weights[0]);
  if x < 2.0 { return 5.0; }
  return sum + last;
}

@fragment
fn fs_main(@builtin(position) pos: vec4f) -> @location(0) vec4f {
  let at = u32(pos.y) % 3u;
  let ok = weigh(at, pos.x) == select(7.0 * f32(at == 0u), 5.0, pos.x < 2.0);
  return select(vec4f(1.0, 0.0, 0.0, 1.0), vec4f(0.0, 1.0, 0.0, 1.0), ok);
}
