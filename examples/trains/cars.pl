% car(Car, Train, Place, Cargo, Top, Tonnes): simulated.

car(c1_1, t1, 1, ore, closed, 50).
car(c1_2, t1, 2, grain, open, 70).
car(c1_3, t1, 3, ore, open, 20).
car(c1_4, t1, 4, timber, open, 20).
car(c1_5, t1, 5, fuel, closed, 80).

car(c2_1, t2, 1, fuel, open, 20).
car(c2_2, t2, 2, grain, open, 50).
car(c2_3, t2, 3, ore, closed, 40).

car(c3_1, t3, 1, grain, closed, 50).
car(c3_2, t3, 2, fuel, closed, 60).
car(c3_3, t3, 3, ore, open, 60).

car(c4_1, t4, 1, grain, closed, 20).
car(c4_2, t4, 2, fuel, closed, 20).
car(c4_3, t4, 3, timber, closed, 20).
car(c4_4, t4, 4, fuel, open, 30).

car(c5_1, t5, 1, ore, closed, 90).
car(c5_2, t5, 2, ore, closed, 20).

car(c6_1, t6, 1, timber, closed, 20).
car(c6_2, t6, 2, timber, open, 80).
car(c6_3, t6, 3, fuel, open, 30).

car(c7_1, t7, 1, fuel, open, 50).
car(c7_2, t7, 2, ore, open, 60).

car(c8_1, t8, 1, ore, open, 90).
car(c8_2, t8, 2, grain, closed, 60).
car(c8_3, t8, 3, fuel, closed, 40).

car(c9_1, t9, 1, fuel, closed, 70).
car(c9_2, t9, 2, timber, open, 30).
car(c9_3, t9, 3, ore, open, 20).

car(c10_1, t10, 1, grain, closed, 30).
car(c10_2, t10, 2, timber, closed, 40).
car(c10_3, t10, 3, fuel, open, 30).

car(c11_1, t11, 1, fuel, closed, 40).
car(c11_2, t11, 2, ore, open, 80).
car(c11_3, t11, 3, ore, open, 70).

car(c12_1, t12, 1, grain, closed, 70).
car(c12_2, t12, 2, grain, open, 30).
car(c12_3, t12, 3, grain, closed, 70).

car(c13_1, t13, 1, ore, open, 20).
car(c13_2, t13, 2, fuel, closed, 30).

car(c14_1, t14, 1, timber, closed, 70).
car(c14_2, t14, 2, ore, closed, 50).
car(c14_3, t14, 3, fuel, open, 30).
car(c14_4, t14, 4, fuel, closed, 30).
car(c14_5, t14, 5, grain, open, 20).

car(c15_1, t15, 1, ore, open, 20).
car(c15_2, t15, 2, grain, closed, 40).
car(c15_3, t15, 3, grain, open, 40).
car(c15_4, t15, 4, ore, closed, 60).
car(c15_5, t15, 5, grain, open, 80).

car(c16_1, t16, 1, timber, closed, 80).
car(c16_2, t16, 2, fuel, open, 50).
car(c16_3, t16, 3, timber, closed, 20).
car(c16_4, t16, 4, fuel, open, 40).
car(c16_5, t16, 5, timber, open, 70).

car(c17_1, t17, 1, timber, closed, 20).
car(c17_2, t17, 2, ore, open, 70).
car(c17_3, t17, 3, ore, open, 70).

car(c18_1, t18, 1, ore, closed, 50).
car(c18_2, t18, 2, fuel, open, 20).

car(c19_1, t19, 1, timber, closed, 60).
car(c19_2, t19, 2, ore, closed, 40).

car(c20_1, t20, 1, fuel, closed, 50).
car(c20_2, t20, 2, ore, open, 30).

car(c21_1, t21, 1, ore, closed, 30).
car(c21_2, t21, 2, fuel, closed, 30).

car(c22_1, t22, 1, grain, closed, 60).
car(c22_2, t22, 2, ore, closed, 70).
car(c22_3, t22, 3, timber, closed, 60).

car(c23_1, t23, 1, ore, open, 70).
car(c23_2, t23, 2, ore, open, 50).
car(c23_3, t23, 3, timber, open, 20).

car(c24_1, t24, 1, timber, open, 60).
car(c24_2, t24, 2, timber, open, 20).
car(c24_3, t24, 3, ore, closed, 80).
car(c24_4, t24, 4, ore, closed, 60).
car(c24_5, t24, 5, ore, closed, 60).

car(c25_1, t25, 1, timber, open, 70).
car(c25_2, t25, 2, timber, open, 60).
car(c25_3, t25, 3, timber, closed, 40).
car(c25_4, t25, 4, fuel, open, 40).
car(c25_5, t25, 5, grain, open, 70).

car(c26_1, t26, 1, grain, open, 70).
car(c26_2, t26, 2, fuel, closed, 20).
car(c26_3, t26, 3, timber, open, 60).
car(c26_4, t26, 4, grain, closed, 30).

car(c27_1, t27, 1, ore, open, 30).
car(c27_2, t27, 2, timber, closed, 50).

car(c28_1, t28, 1, ore, open, 20).
car(c28_2, t28, 2, ore, open, 40).
car(c28_3, t28, 3, grain, open, 40).

car(c29_1, t29, 1, ore, closed, 60).
car(c29_2, t29, 2, grain, open, 60).
car(c29_3, t29, 3, fuel, open, 30).
car(c29_4, t29, 4, ore, open, 90).

car(c30_1, t30, 1, timber, open, 40).
car(c30_2, t30, 2, fuel, open, 40).
car(c30_3, t30, 3, ore, closed, 50).
car(c30_4, t30, 4, fuel, open, 70).

car(c31_1, t31, 1, ore, open, 30).
car(c31_2, t31, 2, timber, open, 50).

car(c32_1, t32, 1, ore, open, 60).
car(c32_2, t32, 2, ore, closed, 70).
car(c32_3, t32, 3, grain, closed, 40).
car(c32_4, t32, 4, ore, open, 30).
car(c32_5, t32, 5, grain, closed, 50).

car(c33_1, t33, 1, ore, open, 50).
car(c33_2, t33, 2, ore, open, 50).
car(c33_3, t33, 3, fuel, closed, 50).

car(c34_1, t34, 1, ore, open, 60).
car(c34_2, t34, 2, fuel, closed, 40).

car(c35_1, t35, 1, timber, open, 50).
car(c35_2, t35, 2, grain, closed, 40).
car(c35_3, t35, 3, ore, closed, 20).
car(c35_4, t35, 4, ore, open, 80).
car(c35_5, t35, 5, grain, open, 20).

car(c36_1, t36, 1, grain, open, 60).
car(c36_2, t36, 2, timber, closed, 30).
car(c36_3, t36, 3, ore, open, 50).

car(c37_1, t37, 1, timber, open, 60).
car(c37_2, t37, 2, ore, open, 40).

car(c38_1, t38, 1, grain, open, 70).
car(c38_2, t38, 2, grain, open, 70).
car(c38_3, t38, 3, grain, open, 70).
car(c38_4, t38, 4, timber, open, 40).
car(c38_5, t38, 5, timber, open, 30).

car(c39_1, t39, 1, fuel, open, 70).
car(c39_2, t39, 2, grain, open, 30).
car(c39_3, t39, 3, fuel, closed, 70).

car(c40_1, t40, 1, grain, open, 40).
car(c40_2, t40, 2, fuel, open, 30).
car(c40_3, t40, 3, timber, closed, 20).
car(c40_4, t40, 4, timber, open, 70).
car(c40_5, t40, 5, ore, open, 20).

car(c41_1, t41, 1, grain, open, 30).
car(c41_2, t41, 2, grain, open, 70).
car(c41_3, t41, 3, timber, open, 50).
car(c41_4, t41, 4, grain, closed, 20).
car(c41_5, t41, 5, fuel, closed, 40).

car(c42_1, t42, 1, timber, closed, 30).
car(c42_2, t42, 2, timber, open, 60).
car(c42_3, t42, 3, fuel, open, 30).
car(c42_4, t42, 4, ore, closed, 60).
car(c42_5, t42, 5, ore, open, 50).

car(c43_1, t43, 1, fuel, closed, 70).
car(c43_2, t43, 2, ore, open, 50).

car(c44_1, t44, 1, timber, closed, 70).
car(c44_2, t44, 2, grain, closed, 20).
car(c44_3, t44, 3, timber, closed, 70).
car(c44_4, t44, 4, grain, closed, 30).

car(c45_1, t45, 1, fuel, closed, 30).
car(c45_2, t45, 2, fuel, open, 70).
car(c45_3, t45, 3, fuel, open, 30).

car(c46_1, t46, 1, timber, open, 60).
car(c46_2, t46, 2, grain, open, 40).
car(c46_3, t46, 3, ore, open, 60).
car(c46_4, t46, 4, ore, open, 20).

car(c47_1, t47, 1, grain, closed, 40).
car(c47_2, t47, 2, fuel, open, 60).

car(c48_1, t48, 1, fuel, closed, 30).
car(c48_2, t48, 2, timber, closed, 80).

car(c49_1, t49, 1, ore, open, 50).
car(c49_2, t49, 2, fuel, closed, 80).

car(c50_1, t50, 1, ore, closed, 90).
car(c50_2, t50, 2, ore, open, 40).
car(c50_3, t50, 3, ore, closed, 30).

car(c51_1, t51, 1, timber, closed, 50).
car(c51_2, t51, 2, ore, closed, 50).
car(c51_3, t51, 3, timber, closed, 20).
car(c51_4, t51, 4, grain, open, 60).
car(c51_5, t51, 5, ore, closed, 20).

car(c52_1, t52, 1, ore, open, 50).
car(c52_2, t52, 2, timber, open, 70).
car(c52_3, t52, 3, grain, closed, 60).
car(c52_4, t52, 4, timber, open, 20).

car(c53_1, t53, 1, ore, open, 90).
car(c53_2, t53, 2, grain, open, 20).

car(c54_1, t54, 1, ore, open, 30).
car(c54_2, t54, 2, fuel, closed, 50).
car(c54_3, t54, 3, fuel, closed, 40).
car(c54_4, t54, 4, ore, closed, 50).
car(c54_5, t54, 5, ore, closed, 70).

car(c55_1, t55, 1, timber, open, 30).
car(c55_2, t55, 2, fuel, closed, 70).
car(c55_3, t55, 3, timber, closed, 30).

car(c56_1, t56, 1, timber, open, 30).
car(c56_2, t56, 2, grain, open, 70).
car(c56_3, t56, 3, fuel, open, 20).

car(c57_1, t57, 1, ore, open, 60).
car(c57_2, t57, 2, fuel, open, 50).
car(c57_3, t57, 3, fuel, open, 70).
car(c57_4, t57, 4, grain, open, 60).

car(c58_1, t58, 1, ore, closed, 40).
car(c58_2, t58, 2, timber, closed, 50).
car(c58_3, t58, 3, grain, open, 70).
car(c58_4, t58, 4, ore, open, 40).

car(c59_1, t59, 1, ore, open, 40).
car(c59_2, t59, 2, timber, closed, 50).
car(c59_3, t59, 3, grain, closed, 60).
car(c59_4, t59, 4, fuel, closed, 70).

car(c60_1, t60, 1, fuel, closed, 50).
car(c60_2, t60, 2, ore, closed, 30).
