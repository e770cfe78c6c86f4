// What the server replies about an asset's fields and settings. This file is not served.

interface Choice { name: string; description?: string; mask?: string; blank?: string }

/** What a type says of a control. Numbers are text, so that 64 bits keep their digits. */
interface Control {
  kind: string;
  /** Of the asset that a reference names. */
  type?: string;
  choices?: Choice[]; min?: string; max?: string;
  /** For an optional: the JSON with which it starts. */
  present?: string;
}

/** One value, and those inside it. */
interface Row extends Control {
  /** The keys and indexes that lead to it. */
  field: string[];
  name: string; description?: string; required?: boolean;
  /** This file gives it; or else that `base`, a setting's `origin`, or the schema. */
  own: boolean; base?: string; origin?: string;
  text?: string; texts?: string[]; absent?: boolean;
  /** The path of what a reference names. */
  target?: string; missing?: boolean;
  fault?: { message: string; fix: string };
  children?: Row[]; total?: number;
  /** For a list or a map: its new items, and the keys to offer. */
  item?: Control & { blank: string }; keys?: string[]; only_keys?: boolean;
  /** How a map's entry is removed: by leaving it out, by a null over the base's, or not at all. */
  removal?: "drop" | "null" | "none";
}

interface Fields { digest: string; top: Row }
interface SettingsForm {
  digest: string; rows: Row[]; targets: string[];
  /** The file whose sidecar holds them, and why they cannot be changed. */
  file: string; fixed: string;
}

/** With only a `field`, it is removed. */
interface Edit {
  field: string[];
  json?: string;
  /** `field` is a list, to add `json` to, or in which two items change places. */
  append?: boolean; swap?: [number, number];
  /** `field` is a map's entry that must not be there yet. */
  new_key?: boolean;
  /** `json` is a start, which may lack what is required of it. */
  blank?: boolean;
}
/** Gives false for a refusal, which is shown in the row of `shown`, or else of the edit's field. */
type Save = (edit: Edit, shown?: string[]) => Promise<boolean>;
