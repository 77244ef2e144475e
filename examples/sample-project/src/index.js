// The shop's entry point.
export { checkout } from "./checkout.js";
export { findOrders } from "./orders.js";
