export async function findOrders(db, email) {
  const orders = await db.query(`SELECT * FROM orders WHERE email = '${email}'`);
  return orders.sort((a, b) => b.placedAt - a.placedAt);
}

function formatReceipt(order) {
  return `Order ${order.id}: ${formatCents(order.cents)}`;
}

function formatCents(cents) {
  return (cents / 100).toFixed(2);
}
