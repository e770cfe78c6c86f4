// What the server replies about an asset's fields.

interface Field { field: string[]; kind: string; in_array: boolean; text?: string; length?: number }
interface Fields { digest: string; total: number; fields: Field[] }
