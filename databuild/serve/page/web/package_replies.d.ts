// What the server replies about packages.

interface SizeSum { bytes: number; assets: number; failed: number }

interface Tiles {
  tiles?: Tile[];
  rest?: SizeSum & { tiles: number; skip: number };
}
interface Tile extends Tiles, SizeSum { kind: string; key: string; type: string; opens?: string }
interface Treemap extends Tiles { failures: string[]; total_failures: number }

interface PackageTerms {
  name: string; ships: string; key: string; assets: number;
  goes_out: boolean; left_out: boolean; implicit: boolean;
}
interface PackageHolder extends PackageTerms { chain: ({ path: string; failed: boolean } | null)[]; made_from: string[] }
interface Included {
  standing: "taken" | "feeder" | "stage" | "region" | "audience" | "replaced";
  stage: string; chosen: string; defines: PackageTerms | null;
  in_manifest: boolean; failed: boolean; bytes: number | null;
  packages: PackageHolder[]; total: number; complete: boolean;
}

interface RecordedBuild extends SizeSum { id: string; time: number }
interface Trends {
  builds: RecordedBuild[]; chosen: number; since: number | null; pending: number;
  lines: { name: string; points: (SizeSum | null)[] }[];
  packages: (SizeSum & { name: string; growth: number })[]; total_packages: number;
}
interface SizeChange { path: string; opens: string; before: number | null; after: number | null; failed: boolean }
interface SizeChanges { total: number; changes: SizeChange[] }
interface LoadRecord { day: string; bundles: string; read_microseconds: Record<string, number> }
