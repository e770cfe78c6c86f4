// What /api/release replies, for the type checker. This file is not served.

interface Paged<Row> { total: number; size: number; rows: Row[] }
type Standing = "readable" | "encrypted" | "withheld";

interface Finding extends Diagnostic {
  chain: string[]; omitted_steps: number; ends_with_original: boolean;
}
/** A package, or else the assets that are withheld for one reason. */
interface Lot {
  id: string; package: string; ships: string; key: string; detail: string;
  reason: "" | "date" | "stage" | "region" | "audience" | "unpackaged" | "unreadable";
  assets: number; bytes: number; elsewhere: number;
}
interface ReleaseGroup { name: Standing; assets: number; bytes: number; lots: Paged<Lot> }
interface ReleaseItem { path: string; type: string; bytes: number | null; failed: boolean; lots: Paged<Lot> }
interface ReleaseContents {
  groups: ReleaseGroup[];
  items: Paged<ReleaseItem> & { group: Standing };
  dates: { date: string; packages: Paged<string> }[];
  absent_keys: Paged<string>;
}
interface ReleaseAnswer {
  passed: boolean; errors: number; warnings: number;
  guarded_packages: number; words: number; searched: number;
  findings: Paged<Finding>; contents: ReleaseContents | null;
}
interface Release {
  date: string; today: string; configuration: string; has_executables: boolean;
  choices: { name: string; value: string; values: string[] }[];
  /** False while the answer is absent, or older than the disk. */
  current: boolean;
  answer: ReleaseAnswer | null;
}
interface ReleaseReply extends Release { progress: NonNullable<BuildStatus["progress"]> }
