import { moment, number } from "./format.js";
import { get, known } from "./server.js";
import { el, note, pager, panel, table } from "./widgets.js";

/** @type {View<Overview>} */
export const repository = {
  follows: ["clock"],
  load: ({ skip }) => get("/api/repository", { skip }),
  draw({ branches, checkouts, conflicts, total_checkouts: held, total_conflicts: blocked }, query) {
    const from = Number(query.from) || 0;
    return [
      panel(`Branches · ${number(branches.length)}`,
        table(["Name", "State", "Parent", "Integration", "#Commit"], branches.slice(from, from + 100).map((branch) => [
          el("div", "bar", branch.name, branch.name === known.project?.branch && el("span", "badge", "this workspace")),
          branch.state, branch.parent,
          branch.parent && [branch.follows && "follows", branch.feeds && "feeds"].filter(Boolean).join(", "),
          String(branch.commit)])),
        pager("repository", query, branches.length, 100, "from")),
      panel(`Checkouts · ${number(held)}`,
        held === 0 ? note("None") : table(["File", "Branch", "Held by", "At", "#Since"],
          checkouts.map((hold) => [hold.path, hold.branch, hold.user, hold.place, moment(hold.time)])),
        pager("repository", query, held)),
      panel(`Held conflicts · ${number(blocked)}`,
        blocked === 0 ? note("None") : table(["File", "From", "Into", "Cause", "Authors"],
          conflicts.map((found) => [found.path, found.from, found.branch, found.cause, found.authors.join(", ")])),
        blocked > conflicts.length && note(`And ${number(blocked - conflicts.length)} more`),
        blocked > 0 && note("Settle one on the branch that holds it, with `databuild branch resolve PATH --keep ours|theirs`.")),
    ];
  },
};
