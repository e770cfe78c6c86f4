// What the server replies, for the type checker. This file is not served.

interface Diagnostic {
  severity: string; code: string; path: string; line: number; column: number;
  message: string; fix: string; owner: string;
}
interface ProjectFacts {
  name: string; configuration: string; branch: string | null; whole_build: string | null;
}
interface BuildStatus {
  version: number; manifest: string; sources: string; assets: number; compiled: number;
  progress: { verb: string; done: number; total: number } | null;
  whole: "never built" | "behind" | "current" | "withheld" | "old project";
  errors: number; warnings: number;
  /** Counts up when they change. */
  diagnostics: number;
}
interface SourcePlace { path: string; line: number; column: number }
interface Quote { asset?: string; before?: string; after?: string }

interface Listed { path: string; type: string; version: string; failed: boolean; bytes: number | null }
interface Found { total: number; assets: Listed[] }
interface Folder extends Found { folders: { path: string; files: number }[] }

interface Neighbour { path: string; how: string; via?: string }
interface Compiled { digest: string; bytes: number }
interface Asset {
  path: string; guid: string; type: string; state: string; editable: boolean;
  settings: Record<string, unknown>; facts: Record<string, unknown>;
  reasons: string[]; shared_cache?: string;
  inputs: Neighbour[]; users: Neighbour[]; total_inputs: number; total_users: number;
  diagnostics: Diagnostic[]; compiled: Compiled | null;
}

interface Assertion {
  session: string; code: string; asset: string; message: string; owner: string;
  committer: string; count: number; last: number;
}
interface Overview {
  branches: {
    name: string; state: string; commit: number; parent: string | null;
    follows: boolean; feeds: boolean;
  }[];
  checkouts: { branch: string; path: string; user: string; place: string; time: number }[];
  conflicts: { branch: string; from: string; path: string; cause: string; authors: string[] }[];
  total_checkouts: number; total_conflicts: number;
}

type Query = Record<string, string | number | undefined>;
type Child = Node | string | null | undefined | false;
/** A tab. It is drawn again only when `load` gives something new. */
interface View<Data> {
  load(query: Record<string, string>): Promise<Data>;
  draw(data: Data, query: Record<string, string>): Child[];
  /** What makes it load again. */
  follows: ("whole-build" | "live" | "progress" | "clock")[];
}
