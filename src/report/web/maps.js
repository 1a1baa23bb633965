// The bird's-eye map of a world, and the same map as the agent believes it to be.

const CELL = 72;
const WAYS = ["north", "east", "south", "west"];
// Each side of a cell, as [x1, y1, x2, y2] in cells.
const SIDES = [[0, 0, 1, 0], [1, 0, 1, 1], [0, 1, 1, 1], [0, 0, 0, 1]];
const LINES_IN_CELL = 3;

const corner = (room) => [room.position[1] * CELL, room.position[0] * CELL];

// `walls` has [room, way] pairs, and `things` has { room, object, stale }.
function drawMap({ map, names }, { walls, things, isKnown, agent, route, asked }) {
  const size = map.grid * CELL;
  // A small grid fits its column. A large one keeps its size, and scrolls.
  const style = legibleWidth(size + 6, map.grid <= 9 ? 1.3 * size : size);
  const drawing = svg("svg", { class: "drawing", viewBox: `-3 -3 ${size + 6} ${size + 6}`, style });
  const labels = [];
  const byRoom = map.rooms.map(() => []);
  for (const thing of things) byRoom[thing.room].push(thing);

  map.rooms.forEach((room, index) => {
    const [x, y] = corner(room);
    const here = byRoom[index].sort((a, b) => (map.objects[b.object] === asked) - (map.objects[a.object] === asked));
    const nameOf = (thing) => names[map.objects[thing.object]];
    const tip = svg("title", {}, [room.name, ...here.map(nameOf)].join("\n"));
    const style = isKnown(index) ? "cell" : "cell unknown";
    drawing.append(svg("rect", { class: style, x, y, width: CELL, height: CELL }, tip));
    const line = (row, style, text) => labels.push(svg("text", { class: style, x: x + CELL / 2, y: y + row }, text));
    line(13, "room-name", shorten(room.name, 11));
    if (!isKnown(index)) line(42, "room-name", "?");
    const shown = here.length > LINES_IN_CELL ? LINES_IN_CELL - 1 : here.length;
    here.slice(0, shown).forEach((thing, i) => {
      const styles = [thing.object >= map.statics && "moving", thing.stale && "stale"];
      if (map.objects[thing.object] === asked) styles.push("asked");
      const text = thing.stale ? `✗${shorten(nameOf(thing), 9)}` : shorten(nameOf(thing), 11);
      line(26 + 12 * i, styles.filter(Boolean).join(" "), text);
    });
    if (shown < here.length) line(26 + 12 * shown, "", `+${here.length - shown} more`);
  });

  for (const [room, way] of walls) {
    const [x, y] = corner(map.rooms[room]);
    const [x1, y1, x2, y2] = SIDES[way].map((offset, i) => (i % 2 ? y : x) + offset * CELL);
    drawing.append(svg("line", { class: "wall", x1, y1, x2, y2 }));
  }
  // The agent and its route keep to each cell's lower left corner, clear of the names.
  const spots = [agent, ...route].map((room) => corner(map.rooms[room])).map(([x, y]) => [x + 9, y + CELL - 11]);
  const dot = (style, [cx, cy], r) => svg("circle", { class: style, cx, cy, r });
  if (route.length) drawing.append(svg("polyline", { class: "route", points: spots.join(" ") }), dot("goal", spots.at(-1), 5));
  return build(drawing, {}, [labels, dot("agent", spots[0], 7)]);
}

function drawWorld(episode, step, asked) {
  const { rooms, walls, moments } = episode.map;
  const { agent, route, places, closed } = moments[step];
  const outer = rooms.flatMap((room, i) => room.neighbours.flatMap((to, way) => (to === null ? [[i, way]] : [])));
  const inner = closed.map((i) => [walls[i].rooms[0], walls[i].orientation === "horizontal" ? 2 : 1]);
  const things = places.map((room, object) => ({ room, object }));
  return drawMap(episode, { walls: [...outer, ...inner], things, isKnown: () => true, agent, route, asked });
}

// `held` is every fact in view or in memory. Which of them are believed was settled in the recording.
function drawBelief(episode, step, held, asked) {
  const { map, names } = episode;
  const wayOf = (relation) => WAYS.indexOf(names[relation]);
  const known = new Set(held.map(([head, relation, tail]) => (wayOf(relation) < 0 ? tail : head)));
  const [walls, places] = [[], new Map()];
  for (const [head, relation, tail] of map.moments[step].beliefs) {
    if (wayOf(relation) < 0) places.set(head, tail);
    else if (names[tail] === "wall") walls.push([head, wayOf(relation)]);
  }
  const { agent, route, places: truth } = map.moments[step];
  const things = map.objects.flatMap((name, object) =>
    places.has(name) ? [{ room: places.get(name), object, stale: places.get(name) !== truth[object] }] : []);
  return drawMap(episode, { walls, things, isKnown: (room) => known.has(room), agent, route, asked });
}

// Scrolls a map that is larger than its box to the object asked about, or else to the agent.
function centreMap(box) {
  const [frame, spot] = [box, box.querySelector(".asked") ?? box.querySelector(".agent")].map((node) => node.getBoundingClientRect());
  box.scrollBy(spot.x + spot.width / 2 - frame.x - frame.width / 2, spot.y - frame.y - frame.height / 2);
}

