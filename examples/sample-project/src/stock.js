export async function reserve(db, sku, quantity) {
  const [{ available }] = await db.query("SELECT available FROM stock WHERE sku = $1", [sku]);
  if (available < quantity) throw new Error(`Only ${available} of ${sku} left`);
  await db.query("UPDATE stock SET available = $1 WHERE sku = $2", [available - quantity, sku]);
}

export async function restock(db, sku, quantity) {
  await db.query("UPDATE stock SET available = available + $1 WHERE sku = $2", [quantity, sku]);
}
