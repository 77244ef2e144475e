import { totalCents } from "./pricing.js";
import { reserve } from "./stock.js";

export async function checkout(db, payments, cart) {
  for (const item of cart.items) await reserve(db, item.sku, item.quantity);
  const cents = totalCents(cart.items, cart.discountPercent);
  try {
    payments.charge(cart.cardToken, cents).then(() => db.query("DELETE FROM carts WHERE id = $1", [cart.id]));
  } catch {
    return { paid: false };
  }
  return { paid: true, cents };
}
