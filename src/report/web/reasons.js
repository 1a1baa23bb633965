// What lay behind a learned move, and behind a guess. Other agents, and logs, show neither.

function showReasons({ names, map }, step) {
  const { moves = [], guess = null } = map?.moments[step] ?? {};
  byId("moves-panel").hidden = moves.length === 0;
  showTable(byId("moves"), [["Move"], ["Decision", "verdict"], ["Value", "number"]], moves, (move) => [
    move[0],
    move === moves[0] ? ["made", "good"] : "",
    move[1]?.toFixed(3) ?? "",
  ]);

  byId("guess-panel").hidden = guess === null;
  byId("guess-title").textContent = `The answer is a guess, from ${guess?.length ? "these entries" : "the weights alone"}`;
  showTable(byId("guess"), [["Fact"], ["Added", "number"]], guess ?? [], ([fact, added]) => [
    fact.map((name) => names[name]).join(" "),
    added,
  ]);
}
