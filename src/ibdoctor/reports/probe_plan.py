"""What `probe --dry-run` prints."""

import json

from ibdoctor.model.nodesets import fold
from ibdoctor.model.probes import Plan
from ibdoctor.reports.wording import printable

_WAVES_SHOWN, _PAIRS_SHOWN = 4, 8


def plan_text(plan: Plan, *, verbose: bool = False) -> str:
    lines = [f"Would test {len(plan.nodes):,} nodes through {plan.via}, and no others: {fold(plan.nodes)}", ""]
    for test, command in plan.commands.items():
        lines.append(f"  {test.value:<11}{printable(command)}{' (loads the links)' if test.loads_links else ''}")
    if any(test.loads_links for test in plan.commands):
        lines += ["", f"Nodes that run other people's jobs are {'loaded too' if plan.forced else 'spared the load'}."]
    lines += ["", f"Round 1 of each test, in {len(plan.waves):,} waves:"]
    for number, wave in enumerate(plan.waves if verbose else plan.waves[:_WAVES_SHOWN], 1):
        shown = wave if verbose else wave[:_PAIRS_SHOWN]
        more = f" and {len(wave) - len(shown)} more" if len(shown) < len(wave) else ""
        lines.append(f"  {number}: {', '.join(f'{sender} -> {receiver}' for sender, receiver in shown)}{more}")
    if not verbose and len(plan.waves) > _WAVES_SHOWN:
        lines.append("  -v shows the rest")
    lines.append(f"Up to {plan.rounds - 1} more rounds try suspects against good nodes. No node has been contacted.")
    return "".join(f"{line}\n" for line in lines)


def plan_json(plan: Plan) -> str:
    tests = [{"test": t.value, "runs": command, "loads_links": t.loads_links} for t, command in plan.commands.items()]
    fields = {"nodes": plan.nodes, "via": plan.via, "tests": tests, "first_round": plan.waves, "rounds": plan.rounds}
    return json.dumps({"schema": 1, **fields}) + "\n"
