// What the server replies about packages.

interface Tiles {
  tiles?: Tile[];
  rest?: { tiles: number; skip: number; bytes: number; assets: number };
}
interface Tile extends Tiles {
  kind: string; key: string; type: string; bytes: number; assets: number;
}
interface Included {
  in_manifest: boolean; total: number;
  packages: { name: string; ships: string; chain: (string | null)[] }[];
}
interface Trends {
  sizes: { time: number; assets: number; bytes: number; types: Record<string, number> }[];
  loads: { day: string; bundles: string; read_microseconds: Record<string, number> }[];
}
