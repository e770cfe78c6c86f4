// The replies of previews, for the type checker. This file is not served.

interface Previewed {
  guid: string; type: string; version: string; failed: boolean;
  target: string; targets: string[]; served: string;
  compiled: Compiled | null; facts: Record<string, unknown>; diagnostics: Diagnostic[];
  textures: { slot: string; path: string; version: string }[];
}

interface Extent { width: number; height: number }
interface Box extends Extent { x: number; y: number }
interface Level extends Extent { level: number }
interface TextureFacts {
  levels: Level[]; channels: string; hdr: boolean;
  source?: Extent & {
    bytes: number; compared: Level;
    error: { sampled: boolean; channels: Record<string, { mean_square: number; largest: number }> };
  };
}

interface AtlasList {
  frames: Record<string, { frame: { x: number; y: number; w: number; h: number } }>;
  meta: { size: { w: number; h: number }; guids: Record<string, string> };
}

interface Glyph extends Box { id: number; page: number; xoffset: number; yoffset: number; xadvance: number }
interface FontMetrics {
  info: { size: number }; common: { lineHeight: number };
  chars: Glyph[]; kernings: { first: number; second: number; amount: number }[];
  distanceField?: { distanceRange: number }; guids: string[];
}
